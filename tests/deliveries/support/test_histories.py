"""Made-up histories. Each sentence about the future is then tried on the real pipeline."""

import random
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from contacts.models import Contact
from core.refusals import Refusal
from deliveries.models import Attempt
from deliveries.rules.gate import LONGEST_REVIEW
from deliveries.runs import actions
from deliveries.sending import resends, windows
from deliveries.support import lookup
from deliveries.support.campaign_history import campaign_history
from deliveries.support.explanations import IN_WINDOW
from optouts import ledger
from tests.factories.deliveries import ReplyFactory

FAULTS = [{"fail": code} for code in (131049, 131049, 131049, 131026, 130472, 130403)]
MAYBE_STOP = "please stop sending so many of these, where is my order"
SEEDS = range(3)


def live(shop, seed):
    chance, people = random.Random(seed), shop.people(6)
    people.append(shop.person(tag="others"))
    shop.policy(cap_hours=chance.choice([0, 20]))
    for person in people:
        shop.sandbox.script(person.phone, times=chance.randint(1, 4), **chance.choice(FAULTS))
    for _ in range(2):
        campaign = shop.launch(
            retry=chance.random() < 0.7,
            send_on_reply=chance.random() < 0.5,
            offer_ends_at=timezone.now() + timedelta(hours=chance.choice([20, 60, 200])),
        )
        shop.later(hours=chance.choice([0, 1, 25]))
        for person in chance.sample(people, 3):
            if chance.random() < 0.25:
                ledger.opt_out(person.phone, scope="marketing", source="staff")
            else:
                shop.sandbox.person(person.phone).write(chance.choice(["Hi", "Hi", MAYBE_STOP]))
        shop.run()
    if seed == SEEDS[-1]:
        actions.cancel(campaign, "tests")
    return [
        (contact, status)
        for contact in Contact.objects.all()
        for status in campaign_history(lookup.at(contact.phone), timezone.now(), 10)
    ]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def is_taken(ask, *args, **kwargs):
    try:
        ask(*args, **kwargs)
    except Refusal:
        return False
    return True


@pytest.mark.parametrize("seed", SEEDS)
def test_what_the_page_says_can_or_will_happen_does(shop, seed):
    statuses = live(shop, seed)
    for contact, status in statuses:
        said = status.explanation
        with undone():
            ReplyFactory(contact=contact, number=shop.number, at=timezone.now())
            Contact.objects.filter(pk=contact.pk).update(undeliverable_streak=0)
            goes = is_taken(windows.send_now, contact, status.campaign, "tests")
            assert (IN_WINDOW in said.advice) == (goes and "written to us" not in said.next), said
        if status.delivery:
            with undone():
                goes = is_taken(resends.ask, status.delivery, "tests", accept_risk=True)
                assert status.outlook.may_resend == goes, said

    # A send changes what follows it for that person, so only their first promise is held to.
    first, known = {}, Attempt.objects.latest("pk").pk
    for contact, status in statuses:
        if "e will " in status.explanation.next:
            at = status.outlook.window_send_at or status.outlook.plan.due_at
            first[contact] = min(at, first.get(contact, at))
    later = Attempt.objects.filter(pk__gt=known, delivery__isnull=False)
    for at in sorted(set(first.values())):
        shop.later(seconds=max(0, (at - timezone.now()).total_seconds()) + 0.01)
    shop.wait(days=LONGEST_REVIEW.days)
    shop.run()
    for contact in {contact for contact, _ in statuses}:
        sent = later.filter(contact=contact).order_by("pk").first()
        assert bool(sent) == (contact in first), contact
        assert not sent or abs(sent.started_at - first[contact]) < timedelta(minutes=2)
