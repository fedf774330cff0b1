"""Times each main page on its first visit, with the panels that it loads by itself."""

import re
import time
from html import unescape
from urllib.parse import urljoin

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks.speed.bench import say
from campaigns.models import Campaign
from contacts import segments
from contacts.models import Segment
from contacts.models.conditions import ANY, Condition, Group
from deliveries.models import Reply

PHONE = "?q=%2B91+90000+54321"
LOADS_ITSELF = re.compile(r'<[^>]*hx-trigger="[^"]*\b(?:load|revealed|intersect)\b[^>]*>')


def time_all(sent: Campaign, draft: Campaign) -> None:
    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(User.objects.create_superuser("benchmark"))
    client.get(reverse("admin:auth_group_changelist"))  # Compiles the templates that all share.
    for title, url in _pages(sent, draft).items():
        seconds, queries, html = _get(client, url)
        figure = f"{seconds:.2f} s, {queries} queries"
        addresses = (re.search(r'hx-get="([^"]*)"', tag) for tag in LOADS_ITSELF.findall(html))
        panels = [_get(client, urljoin(url, unescape(a[1])), panel=True) for a in addresses if a]
        if panels:
            slowest, total = max(panel[0] for panel in panels), sum(panel[1] for panel in panels)
            figure += f"; {len(panels)} panels, the slowest {slowest:.2f} s, {total} queries"
        say(title, figure)


def _pages(sent: Campaign, draft: Campaign) -> dict[str, str]:
    people = f"{reverse('marketing:people')}?campaign={sent.slug}"
    segment, inbox = _segment(sent), reverse("support:replies")
    return {
        "Home": reverse("marketing:home"),
        "Campaigns": reverse("admin:campaigns_campaign_changelist"),
        "A campaign": reverse("marketing:campaign", args=[sent.slug]),
        "Its people": people,
        "Its people who failed": f"{people}&show=failed",
        "The campaign form": reverse("campaigns:edit", args=[draft.slug]),
        "The pre-launch check": reverse("marketing:check", args=[draft.slug]),
        "Saturation": reverse("marketing:saturation"),
        "Template results": reverse("marketing:templates"),
        "Failed deliveries": reverse("support:failures"),
        "A person's timeline": reverse("support:person") + PHONE,
        "A person, by name": reverse("support:person") + "?q=nobody+has+this+name",
        "Inbox": inbox,
        "Inbox, all and oldest first": f"{inbox}?show=all&oldest=1",
        "A conversation": f"{inbox}?with={Reply.objects.latest('pk').pk}",
        "Contacts": reverse("admin:contacts_contact_changelist"),
        "Contacts, by phone": reverse("admin:contacts_contact_changelist") + PHONE,
        "Segments": reverse("admin:contacts_segment_changelist"),
        "The segment builder": reverse("admin:contacts_segment_change", args=[segment.pk]),
        "Its count and sample": reverse("contacts:preview", args=[segment.pk]),
        "Tags": reverse("admin:contacts_tag_changelist"),
        "Opt-outs": reverse("admin:optouts_consent_changelist"),
        "Opt-outs, by phone": reverse("admin:optouts_consent_changelist") + PHONE,
        "Consent ledger": reverse("admin:optouts_consentevent_changelist"),
        "Health": reverse("health"),
    }


def _segment(sent: Campaign) -> Segment:
    """With the two conditions that cost most."""
    conditions = [
        Condition("field", "above", "city", "500"),
        Condition("campaign", "not_read", str(sent.pk)),
    ]
    return segments.find_or_make("Benchmark", Group(conditions, ANY))[0]


def _get(client: Client, url: str, *, panel: bool = False) -> tuple[float, int, str]:
    began = time.monotonic()
    with CaptureQueriesContext(connection) as queries:
        response = client.get(url, headers={"HX-Request": "true"} if panel else {})
    if response.status_code != 200:
        raise RuntimeError(f"{url} answered {response.status_code}.")
    return time.monotonic() - began, len(queries), response.content.decode()
