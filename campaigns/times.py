"""Times as people type them."""

from datetime import UTC, datetime

from django.utils import timezone

from optouts.common.refusals import Refusal

YEARS = range(2000, 2200)


def parse_time(typed: str | datetime) -> datetime:
    """ISO 8601. With no offset, it is in the workspace's time zone."""
    try:
        moment = datetime.fromisoformat(typed.strip()) if isinstance(typed, str) else typed
    except ValueError:
        raise Refusal(
            f"{typed!r} is not a time. Write it like 2027-01-08T18:00 or 2027-01-08T18:00+05:30."
        ) from None
    if moment.year not in YEARS:
        raise Refusal(f"The year {moment.year} cannot be meant. Check the date.")
    if moment.tzinfo is None:
        zone = timezone.get_default_timezone()
        if zone.utcoffset(moment.replace(fold=0)) != zone.utcoffset(moment.replace(fold=1)):
            raise Refusal(
                f"{moment:%Y-%m-%d %H:%M} comes twice or not at all in {zone}, as the clocks"
                " change then. Add its offset from UTC."
            )
        moment = moment.replace(tzinfo=zone)
    return moment.astimezone(UTC)
