"""Which changes are announced, and in what words."""

import io
import json

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from campaigns import states
from campaigns.claims import claim_link
from core.models import OutboxEvent
from deliveries import worker
from deliveries.housekeeping import erasure
from deliveries.outbox import endpoints
from deliveries.runs import actions
from optouts import ledger
from optouts.keywords import reviews
from optouts.ledger import aliases
from optouts.models import Review, Source
from tests.fixtures.shop import STAFF

UNREACHED = "delivery.unreached"
ASHA = "+919000000001"


def opt_out(phone, scope="all"):
    ledger.opt_out(phone, scope=scope, source=Source.STAFF)


@pytest.fixture
def withheld(shop):
    person = shop.person()
    shop.sandbox.withhold(person.phone, times=None)
    return person


@pytest.fixture
def waiting(shop, withheld, receiver):
    """A campaign that left someone unreached while the endpoint was off."""
    endpoints.switch_off(STAFF, receiver.subscribe(UNREACHED).endpoint)
    campaign = shop.launch(retry=False)
    shop.run()
    assert receiver.requests == []
    return campaign


def switch_on(shop, receiver):
    endpoints.switch_on(STAFF, receiver.endpoint)
    shop.run()


def test_each_final_outcome_is_announced_once_as_its_line_of_the_export(shop, withheld, receiver):
    reached, broken = shop.people(2)
    shop.sandbox.script(reached.phone, statuses=["sent", "delivered", "delivered", "read"])
    shop.sandbox.script(broken.phone, fail=131009)
    receiver.subscribe("delivery.delivered", "delivery.failed", UNREACHED)

    campaign = shop.launch(slug="sale", retry=False)
    shop.run()
    shop.sandbox.person(reached.phone).report("delivered")
    shop.run()

    call_command("campaign", "export", "sale", "--format", "jsonl", stdout=(out := io.StringIO()))
    lines = [json.loads(line) | {"campaign": "sale"} for line in out.getvalue().splitlines()]
    by_phone = {line["phone"]: line for line in lines}
    assert receiver.data("delivery.delivered") == [by_phone[reached.phone]]
    assert receiver.data("delivery.failed") == [by_phone[broken.phone]]
    link = {"claim_link": claim_link(campaign)}
    assert receiver.data(UNREACHED) == [by_phone[withheld.phone] | link]


@pytest.mark.parametrize(
    ("ending", "reasons"),
    [
        (lambda shop, sale: actions.change(sale, STAFF, retry=False), ["retry_off"]),
        (lambda shop, sale: shop.wait(days=8), ["offer_ended"]),
        (lambda shop, sale: [shop.later(days=2), shop.later(days=3)], ["retries_used"]),
        (lambda shop, sale: actions.cancel(sale, STAFF), []),
        (lambda shop, sale: opt_out(shop.delivery(sale).contact.phone), []),
    ],
)
def test_a_planned_retry_is_unreached_only_when_it_ends_so(
    shop, withheld, receiver, ending, reasons
):
    receiver.subscribe(UNREACHED)
    sale = shop.launch()
    shop.run()
    assert receiver.requests == []

    ending(shop, sale)
    shop.run()

    assert shop.where(sale)[0] == "withheld"
    assert [data["reason"] for data in receiver.data()] == reasons


def test_a_us_number_that_the_gate_stops_is_unreached(shop, receiver):
    shop.person(phone="+12025550143")
    receiver.subscribe(UNREACHED)
    shop.launch()
    shop.run()

    assert [(d["outcome"], d["reason"]) for d in receiver.data()] == [("skipped", "us_paused")]


@pytest.mark.parametrize(
    "change",
    [
        lambda shop, sale, phone: opt_out(phone, "marketing"),
        lambda shop, sale, phone: shop.sandbox.person(phone).write("STOP"),
        lambda shop, sale, phone: shop.sandbox.person(phone).report("delivered"),
        lambda shop, sale, phone: actions.change(sale, STAFF, retry=True),
    ],
)
def test_an_unreached_event_that_is_no_longer_true_is_dropped(
    shop, withheld, waiting, receiver, change
):
    change(shop, waiting, withheld.phone)
    switch_on(shop, receiver)

    assert receiver.requests == []
    assert OutboxEvent.objects.get().state == "outdated"


def test_someone_unreached_twice_while_the_event_waited_is_announced_once(shop, waiting, receiver):
    actions.change(waiting, STAFF, retry=True)
    actions.change(waiting, STAFF, retry=False)
    switch_on(shop, receiver)

    assert receiver.types == [UNREACHED]


def test_an_unreached_event_waits_for_a_review(shop, withheld, waiting, receiver):
    reviews.ask(withheld.phone, text="stop?", at=waiting.launched_at, message_id="wamid.1")
    switch_on(shop, receiver)
    assert receiver.requests == []

    Review.objects.update(closed_at=waiting.launched_at, decision=Review.Decision.DISMISSED)
    shop.later(minutes=16)

    assert receiver.types == [UNREACHED]


def test_pauses_and_the_finish_carry_the_report_and_the_state_of_the_time(shop, receiver):
    shop.person()
    receiver.subscribe("campaign.paused", "campaign.finished")
    campaign = shop.launch()
    actions.pause(campaign, STAFF)
    actions.pause(campaign, STAFF)
    actions.resume(campaign, STAFF)
    states.pause_for(campaign, "The template was paused.", 132015)
    actions.resume(campaign, STAFF)
    shop.run()

    assert [(d["state"], d["pause_reason"]) for d in receiver.data("campaign.paused")] == [
        ("paused", None),
        ("paused", "The template was paused."),
    ]
    [finished] = receiver.data("campaign.finished")
    assert finished.keys() == shop.report(campaign).keys()
    assert (finished["state"], finished["audience"]) == ("finished", 1)


def test_consent_is_announced_once_for_each_change_however_many_addresses(receiver, tmp_path):
    receiver.subscribe()
    (file := tmp_path / "people.csv").write_text(f"phone,name\n{ASHA},Asha\n")
    for _ in range(2):
        call_command("contacts", "import", file, "--consent", "Checkout", stdout=io.StringIO())
    aliases.link([("IN.1234567890", ASHA), ("+919000000002", ASHA)])
    for scope in ("marketing", "marketing", "all"):
        opt_out(ASHA, scope)
    ledger.opt_in(ASHA, source=Source.API)
    ledger.lift(ASHA, reason="She asked.", actor=STAFF)
    worker.work()

    assert {data["phone"] for data in receiver.data()} == {ASHA}
    assert [(event["type"], event["data"].get("scope")) for event in receiver.events()] == [
        ("contact.opted_in", None),
        ("contact.opted_out", "marketing"),
        ("contact.opted_out", "all"),
        ("contact.opted_in", None),
    ]


def test_a_message_is_announced_but_history_is_not(shop, receiver):
    receiver.subscribe("message.received")
    shop.sandbox.person(ASHA).wrote("Last week", hours_ago=100)
    shop.sandbox.person(ASHA).write('नमस्ते "🙏"')
    shop.hear(shop.hear())
    shop.run()

    assert receiver.data() == [{"phone": ASHA, "type": "text", "text": 'नमस्ते "🙏"'}]


def test_a_change_that_is_rolled_back_leaves_no_event(receiver):
    receiver.subscribe()
    with transaction.atomic():
        opt_out(ASHA)
        assert OutboxEvent.objects.exists()
        transaction.set_rollback(True)

    assert not OutboxEvent.objects.exists()


def test_erasure_removes_a_persons_events_sent_or_waiting(shop, receiver):
    receiver.subscribe()
    asha, other = shop.people(2)
    shop.launch()
    shop.run()
    receiver.status = 500
    shop.sandbox.person(asha.phone).write("STOP")
    shop.run()
    assert OutboxEvent.objects.filter(state="waiting").count() == 2

    erasure.erase(asha.phone, STAFF)

    left = OutboxEvent.objects.exclude(type="campaign.finished")
    assert {(event.state, event.data.get("phone")) for event in left} == {("sent", other.phone)}


def test_with_no_endpoint_a_change_costs_no_query_and_a_new_one_misses_nothing(shop, receiver):
    asha, _ = shop.people(2)
    shop.sandbox.withhold(asha.phone)
    shop.launch(retry=False)
    worker.work()
    shop.sandbox.person(asha.phone).write("STOP")
    shop.hear()

    with CaptureQueriesContext(connection) as queries:
        while worker.applying.apply_batch():
            pass

    assert ledger.standing(asha.phone).scope == "all"
    assert [q["sql"] for q in queries if 'FROM "core_' in q["sql"] or "outbox" in q["sql"]] == []
    receiver.subscribe("contact.opted_out")
    opt_out(ASHA[:-1] + "9")
    worker.work()
    assert receiver.types == ["contact.opted_out"]
