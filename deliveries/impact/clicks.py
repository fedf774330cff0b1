"""What counts as a click, and what one changes."""

import re
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest

from contacts.models import Contact
from deliveries.models import Delivery
from deliveries.sending.people import locked

# Most previewers, WhatsApp's own included, do not claim to be a browser. These are the rest.
_BROWSER = re.compile(r"Mozilla/|Opera/")
_ROBOT = re.compile(
    r"(?<!cu)bot|crawl|spider|preview|scan|headless|externalhit|externalagent|externalfetcher"
    r"|google-|googleother|slurp|embedly|https?://",
    re.IGNORECASE,
)
_PREFETCH_HEADERS = ("Sec-Purpose", "Purpose", "X-Purpose", "X-Moz")


def is_a_person(request: HttpRequest) -> bool:
    agent = request.headers.get("User-Agent", "")
    if request.method != "GET" or any(name in request.headers for name in _PREFETCH_HEADERS):
        return False
    return bool(_BROWSER.match(agent)) and not _ROBOT.search(agent)


@transaction.atomic
def record(delivery: Delivery, now: datetime) -> None:
    """The delivery keeps its first click, and the contact their latest."""
    locked([delivery.contact_id])
    Delivery.objects.filter(pk=delivery.pk, clicked_at=None).update(clicked_at=now)
    for fact in ("last_clicked_at", "last_engaged_at"):
        older = Q(**{fact: None}) | Q(**{f"{fact}__lt": now})
        Contact.objects.filter(older, pk=delivery.contact_id).update(**{fact: now})
