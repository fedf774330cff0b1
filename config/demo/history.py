"""Plays the scenario through. Every figure on the demo's pages comes from the real pipeline."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from django.db.models import Max

from campaigns import editing
from campaigns.joining.forms import JoinLinkForm
from campaigns.models import Campaign
from config.demo import carts, customers, days, pipeline, scenario, shop, team
from config.demo.scenario import ASHA, Launch, SampleCampaign
from core import clock
from core.forms import valid
from deliveries.models import SavedReply
from deliveries.rules.outcomes import Outcome
from deliveries.runs import actions
from deliveries.support import answering, causes, lookup, reviewing, waiting
from deliveries.support.conversations import Conversation
from whatsapp.sandbox import Sandbox
from whatsapp.sandbox.population import Reaction

LENGTH = timedelta(days=scenario.EARLIER[0].days_ago + 2)
# The workers run only at these times after a launch, since each run costs a newcomer's patience:
# when most have read it and quiet hours are over abroad, and when each retry is due.
AFTERNOON = timedelta(hours=3)
RETRIES = (timedelta(hours=24, minutes=2), timedelta(hours=72, minutes=4))


class History:
    def __init__(self, sandbox: Sandbox, home: Path) -> None:
        self.sandbox, self.random = sandbox, Random(1)
        self.team = team.create()
        self.number = shop.open_up(sandbox, self.team["admin"], home)
        self.link = valid(JoinLinkForm({**scenario.JOIN_LINK, "number": self.number.pk})).save()
        self.members = 0

    def play(self, until: datetime, report: Callable[[str], None]) -> None:
        """From `LENGTH` before that morning, where the clock must stand, up to it."""
        for sample in (scenario.WELCOME, scenario.CART):
            actions.launch(self._draft(sample), self.team["marketer"])
        for launch in scenario.EARLIER:
            report(launch.sample.name)
            self._earlier(launch, until - timedelta(days=launch.days_ago))
        report(scenario.TODAY.sample.name)
        self._today(until)

    def _earlier(self, launch: Launch, start: datetime) -> None:
        self.sandbox.clear_scripts()
        if launch.sample is scenario.SALE:
            self.sandbox.withhold(ASHA)
        self.sandbox.script(ASHA, reaction=Reaction(2, read=self.random.randrange(90, 3000)))
        campaign = self._launch(launch, start)
        pipeline.run_at(start + AFTERNOON, self.sandbox)
        customers.buy(campaign, self.random, recovered=False)
        for wait in RETRIES if campaign.retry else ():
            due = _retries_due(campaign) if campaign.spreads_retries else None
            days.move_to(due or start + wait)
            carts.leave(12)
            pipeline.run(self.sandbox)
        if launch.sample in (scenario.DELIVERY, scenario.CERAMICS):
            customers.claim(self.sandbox, campaign)
            pipeline.run(self.sandbox)
        customers.buy(campaign, self.random, recovered=True)
        carts.come_back()

    def _today(self, until: datetime) -> None:
        start = until - timedelta(minutes=90)
        days.move_to(start)
        dead = causes.missed().filter(outcome=Outcome.UNDELIVERABLE)
        reviewing.mark(dead, self.team["support"], reviewed=True, note="Asked the shop to check.")
        self.sandbox.clear_scripts()
        self.sandbox.person(ASHA).cap(hours=20)
        for phone, fault in scenario.FAULTS.items():
            self.sandbox.script(phone, **fault)
        customers.hear_from_old_tool(self.sandbox)
        campaign = self._launch(scenario.TODAY, start)
        actions.launch(self._draft(scenario.ON_REQUEST), self.team["marketer"])

        pipeline.run_at(start + timedelta(minutes=20), self.sandbox)
        self._answer_everyone()
        customers.buy(campaign, self.random, recovered=False)
        for phone, text in scenario.MESSAGES.items():
            days.move_to(clock.now() + timedelta(minutes=self.random.randrange(3, 12)))
            self.sandbox.person(phone).write(text)
        customers.show_us(self.sandbox)
        customers.hear_from_old_tool(self.sandbox, again=True)
        SavedReply.objects.bulk_create(
            SavedReply(title=title, text=text) for title, text in scenario.SAVED_REPLIES.items()
        )
        for n in range(0, self.members, 2):
            self.sandbox.person(scenario.member(n)).write("Yes please")
        self._draft(scenario.DRAFT)
        scheduled = self._draft(scenario.SCHEDULED, starts_at=until + timedelta(days=4))
        actions.launch(scheduled, self.team["marketer"])
        days.move_to(until)
        carts.leave(6, ago=timedelta(minutes=20))
        pipeline.run(self.sandbox)

    def _launch(self, launch: Launch, start: datetime) -> Campaign:
        days.move_to(start)
        people = self.sandbox.people
        people.population = replace(people.population, capped=launch.capped)
        newcomers = range(self.members, self.members + scenario.JOINERS_A_WEEK)
        customers.join(self.sandbox, self.link, newcomers)
        self.members = newcomers.stop
        campaign = actions.launch(self._draft(launch.sample), self.team["marketer"])
        pipeline.run(self.sandbox)
        return campaign

    def _draft(self, sample: SampleCampaign, **more: Any) -> Campaign:
        slug, params = sample.slug, {"first_name": "{first_name|there}", **sample.values}
        if "{{link}}" in shop.OFFERS[sample.template][0]:
            params["link"], more["link_url"] = "{link}", f"https://shop.example/{slug}"
        return editing.create(
            self.team["marketer"],
            slug=slug,
            name=sample.name,
            tag=sample.tag,
            template=sample.template,
            params=params,
            **sample.options,
            **more,
        )

    def _answer_everyone(self) -> None:
        text = "Thanks for writing! Someone from the shop will be in touch today."
        for reply in waiting.to_answer().order_by("pk"):
            conversation = Conversation(lookup.at(reply.address), self.number, clock.now())
            if conversation.is_writable:
                answering.answer(conversation, text, self.team["support"], conversation.seen)
            answering.finish(conversation, conversation.seen, {})


def _retries_due(campaign: Campaign) -> datetime | None:
    """When the next retries are all due, for the customers at home."""
    retries = campaign.deliveries.filter(outcome=Outcome.RETRY_SCHEDULED, contact__country="IN")
    due: datetime | None = retries.aggregate(at=Max("due_at"))["at"]
    return due
