"""Weeks of random campaigns, toggles, STOPs, late webhooks and crashes, judged at the provider."""

import random
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from core.refusals import Refusal
from deliveries import worker
from deliveries.runs import actions
from deliveries.sending.threads import Senders
from tests.fixtures.shop import IST, STAFF, Shop
from whatsapp.sandbox import REALISTIC
from whatsapp.sandbox.population import EXPERIMENT, WITHHELD

DAY = timedelta(hours=24)
# A status's time is in whole seconds, and a claim runs a moment ahead of its send.
SLACK = timedelta(seconds=2)
PEOPLE = replace(
    REALISTIC, capped=0.5, experiment=0.1, dead=0.05, offline=0.05, reads=0, replies=0, stops=0
)


class Weeks:
    def __init__(self, shop, seed, monkeypatch):
        self.shop, self.sandbox, self.random = shop, shop.sandbox, random.Random(seed)
        self.monkeypatch = monkeypatch
        self.phones = [contact.phone for contact in shop.people(24)]
        self.campaigns, self.in_the_post = {}, []
        self.stopped, self.wrote_at, self.known_failed = set(), {}, {}
        self.closed, self.seen, self.judged = set(), Counter(), 0
        self.sent = defaultdict(list)

    def begin(self):
        """A crash, a retry and a STOP for certain, whatever chance brings afterwards."""
        self.sandbox.withhold(*self.phones[:8])
        self.campaigns["first"] = self.shop.launch(
            "weekend_sale", slug="first", params={"1": "friend", "2": "first"}
        )
        self.crash()
        for _ in range(2):
            self.work()
            self.post_some(share=1)
            self.shop.wait(hours=24, minutes=10)
        self.stop()

    def play(self, turns):
        moves = [self.launch] * 2 + [self.toggle, self.steer, self.stop, self.start, self.storm]
        for _ in range(turns):
            self.random.choice([*moves, self.write, self.write, self.crash, self.crash])()
            self.post_some()
            self.work()
            self.post_some()
            self.shop.wait(minutes=self.random.choice([6, 6, 90, 600, 1250, 1450]))

    def launch(self):
        slug = f"sale-{len(self.campaigns)}"
        self.campaigns[slug] = self.shop.launch(
            "weekend_sale",
            slug=slug,
            params={"1": "friend", "2": slug},
            retry=self.random.random() < 0.8,
            send_on_reply=self.random.random() < 0.6,
            offer_ends_at=timezone.now() + timedelta(hours=self.random.choice([9, 40, 100, 170])),
        )

    def toggle(self):
        with suppress(Refusal, IndexError):
            actions.change(self.recent(), STAFF, retry=self.random.random() < 0.6)

    def steer(self):
        step = self.random.choice([actions.pause, actions.resume, actions.resume, actions.cancel])
        with suppress(Refusal, IndexError):
            step(self.recent(), STAFF)

    def recent(self):
        return self.random.choice(list(self.campaigns.values())[-2:])

    def stop(self):
        phone = self.say("STOP")
        self.stopped.add(phone)
        self.closed |= {(slug, phone) for slug in self.campaigns}
        self.seen["stop"] += 1

    def start(self):
        if self.stopped:
            self.stopped.remove(self.say("START", sorted(self.stopped)))

    def write(self):
        for _ in range(4):
            self.say("Hello")

    def say(self, text, among=None):
        """These reach us at once, since nobody can honour a STOP that has not come."""
        phone = self.random.choice(among or self.phones)
        self.in_the_post += self.sandbox.take_webhooks()
        self.sandbox.person(phone).write(text)
        self.wrote_at[phone] = timezone.now()
        self.shop.hear()
        return phone

    def storm(self):
        fault = self.random.choice([{"error": 130429}, {"reset": True}, {"status": 503}])
        for phone in self.random.sample(self.phones, 4):
            self.sandbox.script(to=phone, times=1, **fault)

    def crash(self):
        """The next jobs are claimed and then lost, or sent and their answers lost."""
        name = self.random.choice(["submit", "collect"])
        real = getattr(Senders, name)

        def lose_some(senders, *jobs):
            kept = real(senders, jobs[0][2:]) if jobs else real(senders)
            if jobs[0] if jobs else kept:
                self.monkeypatch.setattr(Senders, name, real)
                self.seen["crash"] += 1
            return kept and kept[2:]

        self.monkeypatch.setattr(Senders, name, lose_some)

    def post_some(self, share=0.8):
        self.in_the_post += self.sandbox.take_webhooks()
        self.in_the_post.sort(key=lambda webhook: (webhook.phone, webhook.kind))
        self.random.shuffle(self.in_the_post)
        count = round(len(self.in_the_post) * share)
        now, self.in_the_post = self.in_the_post[:count], self.in_the_post[count:]
        self.shop.hear(now + now[:2])
        for request in self.sandbox.taken:
            failures = (w.body for w in now if w.kind == "failed" and w.phone == request.to)
            if any(request.message_id.encode() in body for body in failures):
                self.known_failed[request.message_id] = request

    def work(self):
        worker.work()
        requests, self.judged = self.sandbox.requests[self.judged :], len(self.sandbox.requests)
        for request in requests:
            if request.template:
                self.judge(request)

    def judge(self, request):
        slug, phone = request.body["template"]["components"][0]["parameters"][1]["text"], request.to
        campaign, earlier = self.campaigns[slug], self.sent[slug, phone]
        campaign.refresh_from_db()
        assert phone not in self.stopped
        assert (slug, phone) not in self.closed
        assert campaign.state in ("running", "finished")
        assert request.at < campaign.offer_ends_at
        assert 8 <= request.at.astimezone(IST).hour < 21
        assert all(one.message_id in self.known_failed for one in earlier), "sent twice"
        assert all(one.code in (WITHHELD, EXPERIMENT) for one in earlier)

        theirs = [one for one in self.known_failed.values() if one.to == phone]
        in_window = (
            campaign.send_on_reply and request.at < self.wrote_at.get(phone, request.at - DAY) + DAY
        )
        if not in_window:
            assert all(request.at > one.at + DAY - SLACK for one in theirs if one.code == WITHHELD)
            assert all(one.code == WITHHELD for one in earlier), "an experiment was retried"
            assert campaign.retry or not earlier
        assert len(earlier) < 3 + campaign.send_on_reply

        ours = [
            one.at
            for (_, to), sent in self.sent.items()
            if to == phone
            for one in sent
            if one.delivered
        ]
        assert all(request.at > at + timedelta(hours=20) - SLACK for at in ours)
        assert sum(request.at < at + 7 * DAY - SLACK for at in ours) < 3
        if request.taken:
            self.seen["again" if earlier else "first"] += 1
            earlier.append(request)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_promises_hold_through_weeks_of_anything(
    db, clock, new_sandbox, client, monkeypatch, seed
):
    shop = Shop(new_sandbox(population=PEOPLE, seed=seed), client, clock)
    weeks = Weeks(shop, seed, monkeypatch)
    weeks.begin()
    weeks.play(turns=60)
    shop.wait(days=41)  # Every offer has ended, and the last phone is back on.
    weeks.post_some(share=1)
    weeks.work()

    assert all(weeks.seen[event] for event in ("first", "again", "stop", "crash")), weeks.seen
    for slug, campaign in weeks.campaigns.items():
        report = shop.report(campaign)
        sent = [weeks.sent[slug, phone] for phone in weeks.phones]
        assert report["audience"] == len(weeks.phones)
        assert report["outcomes"]["queued"] == report["outcomes"]["retry_scheduled"] == 0
        assert report["outcomes"]["delivered"] == sum(any(r.delivered for r in rs) for rs in sent)
        withheld = [rs for rs in sent if any(r.code == WITHHELD for r in rs)]
        assert report["withheld_ever"] == len(withheld)
        assert report["recovered"] == sum(rs[-1].delivered for rs in withheld)
