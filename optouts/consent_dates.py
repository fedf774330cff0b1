"""When a file says that someone opted in or out, or was last active."""

from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from django.utils import timezone

from spreadsheets import BadFile, dates

EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
# The file may come from a time zone that is already in tomorrow.
LEEWAY = timedelta(days=1)


class StopTime(NamedTuple):
    at: datetime | None
    doubt: str = ""


def read(cell: str, order: str, now: datetime, leeway: timedelta = LEEWAY) -> datetime:
    """A moment that is not after now. One with no offset is in the workspace's time zone."""
    moment = dates.read(cell, order)
    if timezone.is_naive(moment):
        moment = moment.replace(tzinfo=timezone.get_default_timezone())
    if moment < EARLIEST:
        raise BadFile(f"The date “{cell[:40]}” is too long ago to be right.")
    if moment > now + leeway:
        raise BadFile(f"The date “{cell[:40]}” is in the future.")
    return min(moment.astimezone(UTC), now)


def of_stop(cell: str, order: str, now: datetime) -> StopTime:
    """A day alone means its end, so that no START on that day outranks the opt-out."""
    if not cell:
        return StopTime(None)
    try:
        moment = read(cell, order, now).astimezone(timezone.get_default_timezone())
    except BadFile as error:
        return StopTime(None, f"The opt-out counts from now. {error}")
    if ":" not in cell and moment.time() == time.min:
        moment = datetime.combine(moment, time.max, moment.tzinfo)
    return StopTime(min(moment.astimezone(UTC), now))
