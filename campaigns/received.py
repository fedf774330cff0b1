"""What the shop has reported lately, for a marketer to build on. Each read uses one index."""

from django.db.models import prefetch_related_objects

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
    return list(Event.objects.filter(name=name).order_by("-pk")[:count])


def for_previews(name: str) -> list[Event]:
    """The newest, with those about contacts first."""
    prefetch_related_objects(events := newest(name), "contact")
    return sorted(events, key=lambda event: event.contact is None)


def value_keys(events: list[Event]) -> list[str]:
    return sorted({key for event in events for key in event.values})
