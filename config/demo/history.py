"""The shop's last six weeks. Every figure on the demo's pages comes from playing this through."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from django.utils import timezone
from django.utils.text import slugify

from campaigns import lifecycle
from campaigns.models import Campaign
from config.demo import shop, team
from config.demo.stage import Stage
from deliveries import steering
from deliveries.proof import clicks, conversions
from deliveries.rules.outcomes import Outcome
from deliveries.support import causes, conversations, lookup, reviewing
from whatsapp.sandbox import Sandbox
from whatsapp.sandbox.population import Reaction

LENGTH = timedelta(days=42)
ASHA = shop.phone(1)


class Episode(NamedTuple):
    days_ago: int
    name: str
    template: str
    options: dict[str, Any]
    # The share of people at Meta's limit. It creeps up, so that the saturation page has news.
    capped: float
    values: dict[str, str] = {}


PAST = [
    Episode(
        39,
        "Linen collection",
        "new_collection",
        {"tag": "customers"},
        0.06,
        {"collection": "linen"},
    ),
    Episode(32, "Free delivery week", "free_delivery", {"tag": "newsletter"}, 0.07),
    Episode(
        25,
        "VIP early access",
        "big_sale",
        {"tag": "vip", "retry": False},
        0.07,
        {"discount": "25%"},
    ),
    Episode(
        20,
        "Mid-season sale",
        "big_sale",
        {"tag": "customers", "holdout_percent": 15},
        0.08,
        {"discount": "20%"},
    ),
    Episode(12, "Ask a stylist", "ask_a_stylist", {"tag": "newsletter"}, 0.1),
    Episode(
        5,
        "Ceramics collection",
        "new_collection",
        {"tag": "newsletter"},
        0.12,
        {"collection": "ceramics"},
    ),
]
TODAY = Episode(0, "Anniversary sale", "big_sale", {"tag": "customers"}, 0.12, {"discount": "30%"})

# By customer. Each happens once, so that sending again works.
FAULTS: dict[int, dict[str, Any]] = {
    **{n: {"fail": 131009} for n in (44, 178, 302, 466, 610)},
    **{n: {"error": 130403} for n in (92, 388)},
    **{n: {"reset": True, "taken": False} for n in (126, 350, 574)},
    **{n: {"error": 131000, "times": 3} for n in (240, 520)},
}
MESSAGES = {
    shop.phone(23): "Do the 30% prices apply to the teak shelves too?",
    shop.phone(57): "Good sale, but could you stop by our office with the cushion samples?",
    shop.phone(64): "STOP",
    shop.phone(70001): "Hello, do you deliver to Goa?",
    ASHA: "My sister got a message about your sale, but I didn't. Can you send it to me?",
}


class History:
    def __init__(self, sandbox: Sandbox, home: Path) -> None:
        self.sandbox, self.stage, self.random = sandbox, Stage(sandbox), Random(1)
        self.team = team.create()
        self.number = shop.open_up(sandbox, self.team["admin"], home)

    def play(self, until: datetime, report: Callable[[str], None]) -> None:
        """From `LENGTH` before that morning, where the clock must stand, up to it."""
        for episode in PAST:
            report(episode.name)
            self.stage.pass_to(until - timedelta(days=episode.days_ago))
            self._cast_asha(withheld=episode.options.get("holdout_percent") is not None)
            campaign = self._launch(episode)
            self.stage.wait(hours=9)
            self._buy(campaign)
            self.stage.wait(hours=25)
            self._buy(campaign)
        report(TODAY.name)
        self.stage.pass_to(until - timedelta(minutes=90))
        self._review_old_failures()
        self._today()
        self.stage.pass_to(until)

    def _today(self) -> None:
        self.sandbox.clear_scripts()
        self.sandbox.person(ASHA).cap(hours=20)
        for n, fault in FAULTS.items():
            self.sandbox.script(shop.phone(n), **{"times": 1, **fault})
        campaign = self._launch(TODAY)
        self.stage.wait(minutes=20)
        self._answer_some()
        self._buy(campaign)
        for phone, text in MESSAGES.items():
            self.stage.wait(minutes=11)
            self.sandbox.person(phone).write(text, name="Gopal Passerby")
            self.stage.run()

        welcome = Episode(
            0, "Welcome offer", "big_sale", {"tag": "new sign-ups"}, 0, {"discount": "15%"}
        )
        self._draft(welcome)
        starts_at = timezone.localtime().replace(hour=11, minute=0, second=0) + timedelta(days=4)
        later = Episode(
            0, "Rugs collection", "new_collection", {"tag": "vip"}, 0, {"collection": "rugs"}
        )
        steering.launch(self._draft(later, starts_at=starts_at), self.team["marketer"])

    def _draft(self, episode: Episode, **more: Any) -> Campaign:
        slug, params = slugify(episode.name), {"first_name": "{first_name|there}", **episode.values}
        if "{{link}}" in shop.OFFERS[episode.template][0]:
            params["link"], more["link_url"] = "{link}", f"https://shop.example/{slug}"
        return lifecycle.create(
            self.team["marketer"],
            slug=slug,
            name=episode.name,
            template=episode.template,
            params=params,
            **episode.options,
            **more,
        )

    def _launch(self, episode: Episode) -> Campaign:
        people = self.sandbox.people
        people.population = replace(people.population, capped=episode.capped)
        campaign = steering.launch(self._draft(episode), self.team["marketer"])
        self.stage.run()
        return campaign

    def _cast_asha(self, *, withheld: bool) -> None:
        """She reads everything, and once needs a retry, so that her timeline has a story."""
        self.sandbox.clear_scripts()
        if withheld:
            self.sandbox.withhold(ASHA)
        self.sandbox.script(
            ASHA, reaction=Reaction(delivered=2, read=self.random.randrange(90, 3000))
        )

    def _buy(self, campaign: Campaign) -> None:
        """Some who read it click, and some of those buy. A few buy with no message at all."""
        if not campaign.link_url:
            return
        now = timezone.now()
        deliveries = campaign.deliveries.filter(converted_at=None).exclude(contact__phone=ASHA)
        for delivery in deliveries.select_related("contact").order_by("contact_id"):
            has_just_read = delivery.read_at and delivery.read_at > now - timedelta(hours=12)
            clicked = has_just_read and self.random.random() < 0.2
            if clicked:
                clicks.record(delivery, now)
            if self.random.random() < (0.3 if clicked else 0.006):
                amount = Decimal(self.random.randrange(6, 60) * 100 - 1)
                phone, key = delivery.contact.phone or "", f"order-{delivery.pk}"
                conversions.record(phone, key=key, amount=amount, campaign=campaign)

    def _answer_some(self) -> None:
        waiting = conversations.unanswered(timezone.now()).order_by("pk")
        for reply in list(waiting)[3:]:
            subject, text = (
                lookup.at(reply.address),
                "Thanks for writing! We will check and tell you today.",
            )
            conversations.answer(subject, self.number, text, self.team["support"], reply.pk)

    def _review_old_failures(self) -> None:
        dead = causes.missed().filter(outcome=Outcome.UNDELIVERABLE)
        note = "Asked the shop floor to check this number."
        reviewing.mark(dead, self.team["support"], reviewed=True, note=note)
