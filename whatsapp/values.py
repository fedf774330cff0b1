"""Plain values out of a provider's JSON, which may hold anything in any place."""

import re
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

ID_LENGTH = 255
TEXT_LENGTH = 65_536
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_TIER = re.compile(r"(?:TIER_)?([0-9]{1,9})([KM]?)")
_YEAR_3000 = 32_503_680_000


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """A list as it is, and anything else that is present as a list of one."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def first(value: object) -> Json:
    listed = items(value)
    return mapping(listed[0]) if listed else {}


def text(value: object, length: int = TEXT_LENGTH) -> str:
    """Text that any database will store. Numbers count, as ids come both ways."""
    if type(value) is int:
        value = str(value)
    if not isinstance(value, str):
        return ""
    return (value if value.isprintable() else UNSTORABLE.sub("", value))[:length]


def identifier(value: object) -> str:
    return "" if value is None else text(value, ID_LENGTH)


def media_type(value: object) -> str:
    """`audio/ogg`, from `audio/ogg; codecs=opus`."""
    return text(value, 100).partition(";")[0].strip().lower()[:100]


def integer(value: object) -> int | None:
    if isinstance(value, str) and _INTEGER.fullmatch(value):
        return int(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) is int else None


def error_code(value: object) -> int | None:
    """A code that fits an integer column."""
    code = integer(value)
    return code if code is not None and 0 <= code < 2**31 else None


def error_detail(error: Json) -> str:
    """The provider's own words for an error: its title, then the particulars."""
    title = text(error.get("message") or error.get("title"), 500)
    details = text(mapping(error.get("error_data")).get("details") or error.get("details"), 500)
    details = details or text(error.get("error_user_msg"), 500)
    if title and details and title not in details:
        return f"{title.rstrip('.')}: {details}"
    return details or title


def moment(value: object) -> datetime | None:
    """A time from Unix seconds, Unix milliseconds or ISO 8601."""
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        return None
    try:
        seconds = float(value)
    except OverflowError:
        return None
    except ValueError:
        seconds = _iso_seconds(str(value))
    if seconds >= _YEAR_3000:
        seconds /= 1000
    return datetime.fromtimestamp(seconds, UTC) if 0 < seconds < _YEAR_3000 else None


def _iso_seconds(value: str) -> float:
    try:
        parsed = datetime.fromisoformat(value)
    except ValueError:
        return 0
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()


def messaging_limit(value: object) -> int | None:
    """People a day, from `TIER_2K` or `2000`. None is unlimited, or not set."""
    tier = _TIER.fullmatch(text(value, 30).upper())
    if tier is None:
        return None
    return min(int(tier[1]) * {"": 1, "K": 1000, "M": 1_000_000}[tier[2]], 2**31 - 1) or None
