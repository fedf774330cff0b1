"""The tag that travels with a send and comes back in its statuses."""

import re
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TAG = re.compile(r"attempt:([0-9]{1,18}):[0-9a-f]+")


def tag(attempt_id: int, started_at: datetime) -> str:
    # The time tells it from an attempt with this id in another workspace, or before a restore.
    return f"attempt:{attempt_id}:{(started_at - _EPOCH) // timedelta(microseconds=1):x}"


def attempt_id(text: str) -> int | None:
    match = _TAG.fullmatch(text)
    return int(match[1]) if match else None
