"""The demo's time: the real time plus one offset, which all its processes share."""

import mmap
import struct
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("Asia/Kolkata")
MORNING = time(11, 30)
# Clear of quiet hours, with time to look around before they begin.
DAYTIME = (time(9), time(18))
_OFFSET = struct.Struct("d")


class Clock:
    def __init__(self, path: Path) -> None:
        # Mapped, so that a skip shows in every process at once, and reading it costs nothing.
        with path.open("a+b") as file:
            file.truncate(_OFFSET.size)
            self._shared = mmap.mmap(file.fileno(), _OFFSET.size)

    def now(self) -> datetime:
        [seconds] = _OFFSET.unpack(self._shared[:])
        return datetime.now(UTC) + timedelta(seconds=seconds)

    def set(self, moment: datetime) -> None:
        # Not `pack_into`, which zeroes first: another process could read the real time.
        self._shared[:] = _OFFSET.pack((moment - datetime.now(UTC)).total_seconds())
        self._shared.flush()


def this_morning() -> datetime:
    return datetime.combine(datetime.now(ZONE).date(), MORNING, ZONE)


def in_daytime(moment: datetime) -> datetime:
    """The moment itself if the sample people are awake, else the morning that follows."""
    local = moment.astimezone(ZONE)
    if DAYTIME[0] <= local.time() < DAYTIME[1]:
        return moment
    day = local.date() + timedelta(days=local.time() >= DAYTIME[1])
    return datetime.combine(day, MORNING, ZONE)
