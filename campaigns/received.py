"""What the shop has reported lately, for a marketer to build on. Each read uses one index."""

from campaigns.models import Event

MOST_NAMES = 40
NEWEST = 20


def names() -> list[str]:
    """One step along the index for each name, where DISTINCT would read every event."""
    ordered = Event.objects.order_by("name").values_list("name", flat=True)
    found = list(ordered[:1])
    while 0 < len(found) < MOST_NAMES and (name := ordered.filter(name__gt=found[-1]).first()):
        found.append(name)
    return found


def newest(name: str, count: int = NEWEST) -> list[Event]:
    return list(Event.objects.filter(name=name).order_by("-pk").prefetch_related("contact")[:count])


def value_keys(events: list[Event]) -> list[str]:
    return sorted({key for event in events for key in event.values})
