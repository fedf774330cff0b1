"""Times each main page of a large workspace on its first visit, and the panels that it loads."""

import re
import time
from collections.abc import Iterator
from html import unescape
from typing import Any, NamedTuple
from urllib.parse import urljoin

from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks.speed import copies, processor, seed
from benchmarks.speed.bench import ACTOR, Bench, say
from campaigns import editing
from campaigns.models import Campaign, Event
from contacts import segments
from contacts.engagement import Tier
from contacts.models import Contact, Segment, Tag
from contacts.models.conditions import ANY, Condition, Group
from deliveries.models import Attempt, Delivery, OutsideMessage, Reply

PHONE = "?q=%2B91+90000+00321"
LOADS_ITSELF = re.compile(r'<[^>]*hx-trigger="[^"]*\b(?:load|revealed|intersect)\b[^>]*>')
ADDRESS = re.compile(r'hx-(get|post)="([^"]*)"')
# Segments by what they spent, which no index answers: half of everyone, a few, and nobody.
SPENT_OVER = {"half": "500", "few": "995", "nobody": "5000"}
COSTLY = "costly"
AUDIENCES: dict[str, dict[str, Any]] = {
    "a tag of all": {"tag": seed.CUSTOMERS},
    "a tag of a tenth": {"tag": seed.CLUB},
    "a tag of a fiftieth": {"tag": seed.REGULARS},
    "a tag of a 250th": {"tag": seed.INSIDERS},  # Of a million, the most that are checked in full.
    "everyone": {"everyone": True},
    "all but the inactive": {"tag": seed.CUSTOMERS, "exclude_inactive": True},
    "all but two groups": {
        "everyone": True,
        "exclude_tags": [seed.CLUB],
        "exclude_segments": ["half"],
    },
    **{f"the segment of {name}": {"segment": name} for name in SPENT_OVER},
    "the costly segment": {"segment": COSTLY},
}


class Visit(NamedTuple):
    title: str
    url: str
    form: dict[str, Any] | None = None  # What its panels post.


class Timing(NamedTuple):
    seconds: float
    processor: float
    queries: int

    def __str__(self) -> str:
        return f"{self.seconds:5.2f} s, processor {self.processor:5.2f} s, {self.queries:3} queries"


def main(size: str) -> None:
    began = time.monotonic()
    fill(int(size))
    say("Filled in", f"{time.monotonic() - began:.0f} s")
    for model in (Contact, Delivery, Attempt, Reply, Event, OutsideMessage):
        say(str(model._meta.verbose_name_plural).capitalize(), f"{model.objects.count():,}")
    time_all()


def fill(people: int) -> None:
    seed.grow(Bench(statuses=["sent", "delivered"], latency=0))
    for name, amount in SPENT_OVER.items():
        segments.find_or_make(name, Group([Condition("field", "above", "total", amount)]))
    conditions = [
        Condition("field", "above", "total", "500"),
        Condition("field", "within", "last_order", days=30),
        Condition("campaign", "not_read", str(Campaign.objects.get(slug=seed.SALE).pk)),
    ]
    segments.find_or_make(COSTLY, Group(conditions, ANY))
    params = {"1": "{first_name|there}", "2": "{city}"}
    for n, (name, audience) in enumerate(AUDIENCES.items()):
        editing.create(
            ACTOR, slug=f"draft-{n}", name=name, template="weekend_sale", params=params, **audience
        )
    copies.multiply(people)


def time_all() -> None:
    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(User.objects.create_superuser(ACTOR))
    client.get(reverse("admin:auth_group_changelist"))  # Compiles the templates that all share.
    for title, url, form in _visits():
        cache.clear()
        timing, html = _time(client, url)
        say(title, str(timing))
        panels = [
            _time(client, urljoin(url, unescape(to[2])), to[1] == "post" and form, panel=True)[0]
            for to in map(ADDRESS.search, LOADS_ITSELF.findall(html))
            if to and (form or to[1] == "get")
        ]
        if panels:
            which = f"the slowest of its {len(panels)} panels" if panels[1:] else "its panel"
            say(f"    {which}", str(max(panels)))


def _visits() -> Iterator[Visit]:
    yield from _results()
    yield from _drafts()
    yield from _people()
    yield from _support()


def _results() -> Iterator[Visit]:
    people = f"{reverse('marketing:people')}?campaign={seed.SALE}"
    saturation, club = reverse("marketing:saturation"), Tag.objects.get(name=seed.CLUB)
    yield Visit("Home", reverse("marketing:home"))
    for days in (7, 91):
        yield Visit(f"Home, over {days} days", f"{reverse('marketing:home')}?days={days}")
    yield Visit("Campaigns", _list("campaigns_campaign"))
    yield Visit("Campaigns, by sales", _list("campaigns_campaign") + "?sort=-sales")
    yield Visit("A broadcast's results", reverse("marketing:campaign", args=[seed.SALE]))
    for show in ("audience", "failed", "clicked"):
        yield Visit(f"Its people: {show}", f"{people}&show={show}")
    yield Visit("A triggered campaign's results", reverse("marketing:campaign", args=[seed.CART]))
    yield Visit("Its people: audience", f"{reverse('marketing:people')}?campaign={seed.CART}")
    yield Visit("Events", _list("campaigns_event"))
    yield Visit("Events, by phone", _list("campaigns_event") + PHONE)
    yield Visit("Events, by name", f"{_list('campaigns_event')}?name={seed.ORDERED}")
    yield Visit("Saturation", saturation)
    yield Visit("Saturation, of a tag", f"{saturation}?members=tag:{club.pk}")
    half = Segment.objects.get(slug="half")
    yield Visit("Saturation, of a segment", f"{saturation}?members=segment:{half.pk}")
    for show in ("first_sent", "first_withheld"):
        listed = f"{reverse('marketing:people')}?show={show}&country=IN"
        yield Visit(f"Saturation's people: {show}", listed)
    yield Visit("Template results", reverse("marketing:templates"))


def _drafts() -> Iterator[Visit]:
    for draft in Campaign.objects.filter(state=Campaign.State.DRAFT).order_by("pk"):
        chosen = f"segment:{draft.segment_id}" if draft.segment_id else f"tag:{draft.tag_id}"
        form = {
            "audience": "everyone" if draft.everyone else chosen,
            "exclude_inactive": draft.exclude_inactive,
            "number": draft.number_id,
            "template": draft.template_id,
        }
        yield Visit(f"The editor: {draft}", reverse("campaigns:edit", args=[draft.slug]), form)
        yield Visit(f"The check: {draft}", reverse("marketing:check", args=[draft.slug]))
        listed = reverse("marketing:check_people", args=[draft.slug])
        yield Visit(f"Those left out: {draft}", f"{listed}?show=skipped")


def _people() -> Iterator[Visit]:
    contacts, costly = _list("contacts_contact"), Segment.objects.get(slug=COSTLY)
    yield Visit("Contacts", contacts)
    yield Visit("Contacts, by phone", contacts + PHONE)
    yield Visit("Contacts, by a name that nobody has", f"{contacts}?q=Zebedee")
    yield Visit("Contacts, by a common name", f"{contacts}?q=Asha")
    yield Visit("Contacts, by part of a number", f"{contacts}?q=0777321")
    yield Visit("Contacts who are engaged", f"{contacts}?tier={Tier.ENGAGED}")
    yield Visit("Contacts who are inactive", f"{contacts}?tier={Tier.INACTIVE}")
    yield Visit("Contacts in a tag", f"{contacts}?tag={Tag.objects.get(name=seed.CUSTOMERS).pk}")
    for name in [*SPENT_OVER, COSTLY]:
        yield Visit(f"Contacts in the segment: {name}", f"{contacts}?segment={name}")
    yield Visit("Segments", _list("contacts_segment"))
    yield Visit("The segment builder", reverse("admin:contacts_segment_change", args=[costly.pk]))
    yield Visit("Its count and sample", reverse("contacts:preview", args=[costly.pk]))
    yield Visit("Tags", _list("contacts_tag"))
    yield Visit("Opt-outs", _list("optouts_consent"))
    yield Visit("Opt-outs, by phone", _list("optouts_consent") + PHONE)
    yield Visit("Possible opt-outs", reverse("optouts:reviews"))
    yield Visit("Consent ledger", _list("optouts_consentevent"))


def _support() -> Iterator[Visit]:
    inbox, person = reverse("support:replies"), reverse("support:person")
    yield Visit("Inbox", inbox)
    yield Visit("Inbox, all and oldest first", f"{inbox}?show=all&oldest=1")
    yield Visit("A conversation", f"{inbox}?with={Reply.objects.latest('pk').pk}")
    yield Visit("A person, by phone", person + PHONE)
    yield Visit("A person, by a name that nobody has", f"{person}?q=Zebedee")
    yield Visit("Failed deliveries", reverse("support:failures"))
    yield Visit("Those of one outcome", f"{reverse('support:cause')}?outcome=retry_scheduled")
    yield Visit("All deliveries", _list("deliveries_delivery"))
    yield Visit("Attempts", _list("deliveries_attempt"))
    yield Visit("Health", reverse("health"))


def _list(model: str) -> str:
    return reverse(f"admin:{model}_changelist")


def _time(client: Client, url: str, form: Any = None, *, panel: bool = False) -> tuple[Timing, str]:
    headers = {"HX-Request": "true"} if panel else {}
    others, own, began = processor.spent(), time.process_time(), time.monotonic()
    with CaptureQueriesContext(connection) as queries:
        send = client.post if form else client.get
        response = send(url, form or None, headers=headers, follow=True)
    seconds, own = time.monotonic() - began, time.process_time() - own
    if response.status_code != 200:
        raise RuntimeError(f"{url} answered {response.status_code}.")
    timing = Timing(seconds, own + processor.spent() - others, len(queries))
    return timing, response.content.decode()
