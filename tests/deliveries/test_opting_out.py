import io

import pytest

from contacts.imports import chunks, jobs, uploads
from deliveries import worker
from deliveries.housekeeping import erasure
from deliveries.models import Attempt, Reply
from deliveries.reports import export
from deliveries.runs import actions
from deliveries.sending import claim
from deliveries.sending.threads import Senders
from optouts import ledger
from optouts.keywords import reviews
from optouts.list_rows import Choices
from optouts.models import ConsentEvent, Review, Source
from tests.factories.users import UserFactory
from tests.fixtures.shop import STAFF


def texts(sandbox):
    return [request.text for request in sandbox.requests if not request.template]


def templates(sandbox):
    return [request for request in sandbox.requests if request.template]


@pytest.mark.parametrize(
    "stop",
    [
        lambda phone: phone.write("STOP"),
        lambda phone: phone.write("stop", hide_phone=True),
        lambda phone: phone.tap("Stop promotions"),
        lambda phone: phone.stop(),
        lambda phone: ledger.opt_out(phone.phone, scope="all", source=Source.STAFF),
    ],
    ids=["keyword", "user id alone", "button", "Meta's switch", "staff"],
)
def test_an_opt_out_drops_the_planned_retry(shop, sandbox, stop):
    phone = "+5541980000001"  # WhatsApp knows this one without its ninth digit.
    shop.person(phone=phone, time_zone="Asia/Kolkata")
    shop.launch("order_update", params={"1": "Asha", "2": "4412"})
    shop.run()
    sandbox.withhold(phone)
    sale = shop.launch("winter_sale", language="en_US", params={"first_name": "{first_name}"})
    shop.run()
    stop(sandbox.person(phone))
    shop.run()
    assert shop.where(sale) == ("withheld", "opted_out")
    shop.later(hours=25)
    assert len(templates(sandbox)) == 2


def test_nobody_at_the_end_of_a_list_is_messaged_while_it_is_imported(shop, sandbox, monkeypatch):
    monkeypatch.setattr(chunks, "ROWS", 1)
    listed = [f"+9190000009{n:02}" for n in range(8)]
    shop.person(phone=listed[-1])
    sale = shop.launch("order_update", params={"1": "Asha", "2": "4412"})
    file = io.BytesIO("\n".join(listed).encode())
    jobs.start(uploads.receive_opt_outs(file, "old.txt", UserFactory(), Choices()), STAFF)
    shop.run()
    assert (shop.where(sale), templates(sandbox)) == (("skipped", "opted_out"), [])


def test_131050_opts_a_person_out_until_meta_says_resume(shop, sandbox):
    asha = shop.person()
    sandbox.script(fail=131050, times=1)
    first, second = shop.launch(), shop.launch()
    shop.run()
    assert shop.where(first) == shop.where(second) == ("skipped", "opted_out")
    shop.wait(minutes=1)
    sandbox.person(asha.phone).resume()
    shop.run()
    third = shop.launch()
    shop.run()
    assert shop.where(third) == ("delivered", "")


def test_opting_back_in_revives_nothing(shop, sandbox):
    planned, unplanned = shop.person(), shop.person(tag="others")
    sandbox.withhold(planned.phone, unplanned.phone)
    sale, other = shop.launch(), shop.launch(tag="others", retry=False, send_on_reply=True)
    shop.run()
    for word in ("STOP", "START"):
        shop.wait(minutes=1)
        sandbox.person(planned.phone).write(word)
        sandbox.person(unplanned.phone).write(word)
    shop.run()
    actions.change(other, STAFF, retry=True)
    shop.later(minutes=10)
    shop.later(hours=25)
    assert shop.where(sale) == shop.where(other) == ("withheld", "opted_out")
    assert len(templates(sandbox)) == 2

    later = shop.launch()
    shop.run()
    assert shop.where(later) == ("delivered", "")


def test_repeated_webhooks_give_one_opt_out_one_confirmation_and_one_retry(shop, sandbox):
    stops, capped = shop.people(2)
    sandbox.withhold(capped.phone)
    sale = shop.launch()
    worker.work()
    sandbox.person(stops.phone).write("STOP")
    webhooks = sandbox.take_webhooks()
    for _ in range(3):
        shop.hear(webhooks)
        worker.work()
    shop.wait(seconds=5)
    sandbox.person(stops.phone).write("STOP")
    shop.later(hours=25)
    assert Attempt.objects.filter(kind="confirmation").count() == len(texts(sandbox)) == 1
    assert len(sandbox.person(capped.phone).requests) == 2
    report = shop.report(sale)
    assert (report["opted_out"], report["replied"]) == (1, 0)
    assert ConsentEvent.objects.filter(campaign=sale.slug).exists()


def test_a_stop_that_we_hold_is_never_overtaken(shop, sandbox):
    asha = shop.person()
    sale = shop.launch()
    sandbox.person(asha.phone).write("STOP")
    shop.hear()
    senders = Senders()
    claim.claim(senders)
    assert senders.outstanding == 0
    shop.run()
    assert (templates(sandbox), *shop.where(sale)) == ([], "skipped", "opted_out")


def test_a_stranger_who_wrote_stop_is_answered_and_stays_out_when_imported(shop, sandbox):
    sandbox.person("+919000000001").write("STOP")
    shop.run()
    assert len(texts(sandbox)) == 1
    shop.person(phone="+919000000001")
    sale = shop.launch()
    shop.run()
    assert shop.where(sale) == ("skipped", "opted_out")


def test_a_confirmation_goes_only_while_it_is_true_and_the_window_is_open(shop, sandbox):
    changed_mind, long_ago = (sandbox.person(contact.phone) for contact in shop.people(2))
    long_ago.write("STOP")
    shop.wait(hours=25)
    changed_mind.write("STOP")
    shop.wait(seconds=5)
    changed_mind.write("START")
    shop.run()
    assert long_ago.requests == []
    assert [request.text for request in changed_mind.requests] == [
        Attempt.objects.get(confirms="opt_in").text
    ]


def test_an_opt_out_of_marketing_lets_a_utility_message_through(shop, sandbox):
    sandbox.person(shop.person().phone).write("Stop promotions")
    sale, notice = shop.launch(), shop.launch("order_update", params={"1": "Asha", "2": "4412"})
    shop.run()
    assert shop.where(sale) == ("skipped", "opted_out")
    assert shop.where(notice) == ("delivered", "")


def test_an_unclear_message_holds_marketing_until_it_is_reviewed_or_three_days_pass(shop, sandbox):
    reviewed, forgotten = shop.people(2)
    for contact in (reviewed, forgotten):
        sandbox.person(contact.phone).write("Is your shop near the bus stop?")
    sale = shop.launch()
    shop.run()
    assert shop.report(sale)["reasons"] == {"queued": {"review": 2}}
    reviews.close(Review.objects.get(address=reviewed.phone), Review.Decision.DISMISSED, STAFF)
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 1, "queued": 1}
    shop.later(days=3, minutes=1)
    assert shop.outcomes(sale) == {"delivered": 2}


def test_an_opt_out_follows_a_person_to_their_new_number(shop, sandbox):
    phone = sandbox.person("+919000000001")
    phone.write("STOP")
    shop.wait(seconds=5)
    phone.change_number("+919000000002")
    shop.run()
    assert ledger.standing("+919000000002").blocks(marketing=True)


def test_a_reply_and_a_read_are_engagement_and_a_stop_is_not(shop, sandbox):
    reads, replies, stops = shop.people(3)
    sale = shop.launch()
    shop.run()
    sandbox.person(reads.phone).read()
    sandbox.person(replies.phone).write("YES")
    sandbox.person(stops.phone).write("STOP")
    shop.run()
    report = shop.report(sale)
    assert (report["read"], report["replied"], report["opted_out"]) == (1, 1, 1)
    engaged = type(reads).objects.filter(last_engaged_at__isnull=False)
    assert set(engaged) == {reads, replies}


def test_erasing_removes_the_person_and_keeps_the_totals_and_the_block(shop, sandbox):
    asha = shop.person(name="Asha Rao", fields={"city": "Pune"})
    sale = shop.launch()
    shop.run()
    sandbox.person(asha.phone).write("HELP")
    sandbox.person(asha.phone).read()
    shop.run()
    waiting = shop.launch()
    before = shop.report(sale)

    erasure.erase(asha.phone, STAFF)
    assert shop.report(sale) == before
    assert shop.where(waiting) == ("skipped", "opted_out")
    assert next(export.rows(sale))[:3] == (None, None, "delivered")
    assert not Reply.objects.exists()
    assert set(Attempt.objects.values_list("address", "text", "message_id")) == {("", "", "")}

    shop.wait(days=1)
    again = shop.person(phone=asha.phone, tag="again")
    later = shop.launch(tag="again")
    shop.run()
    assert shop.where(later, again) == ("skipped", "opted_out")


def test_a_late_status_writes_nothing_of_an_erased_person_back(shop):
    asha = shop.person()
    sale = shop.launch()
    worker.work()
    erasure.erase(asha.phone, STAFF)
    shop.run()
    assert (Attempt.objects.get().message_id, *shop.where(sale)) == ("", "delivered", "")


def test_a_stop_that_arrives_after_the_change_of_number_follows_it_too(shop, sandbox):
    phone = sandbox.person("+919000000001")
    phone.write("STOP")
    late = sandbox.take_webhooks()
    shop.wait(seconds=5)
    phone.change_number("+919000000002")
    shop.run()
    shop.hear(late)
    shop.run()
    assert ledger.standing("+919000000002").blocks(marketing=True)


@pytest.mark.parametrize(
    ("decision", "counts", "retry"),
    [("dismissed", (1, 0), "delivered"), ("all", (0, 1), "withheld")],
)
def test_a_review_decides_what_the_message_counts_as_and_whether_the_retry_goes(
    shop, sandbox, decision, counts, retry
):
    asha = shop.person()
    earlier = shop.launch()
    shop.run()
    shop.wait(hours=20, minutes=1)
    sandbox.withhold(asha.phone)
    sale = shop.launch(offer_ends_at="2027-01-11T20:00+05:30")
    shop.run()
    shop.wait(hours=23)
    sandbox.person(asha.phone).write("cancel")
    shop.later(hours=2)
    assert shop.where(sale) == ("retry_scheduled", "review")
    reviews.close(Review.objects.get(), decision, STAFF)
    shop.run()
    report = shop.report(earlier)
    assert (report["replied"], report["opted_out"]) == counts
    assert shop.delivery(sale).outcome == retry


def test_an_opt_out_drops_what_waits_and_leaves_final_outcomes_as_they_are(shop, sandbox):
    people = [shop.person(time_zone="Asia/Tokyo"), *shop.people(4)]
    for contact, code in zip(people[1:], (131026, 130472, 130403), strict=False):
        sandbox.script(contact.phone, fail=code)
    sale = shop.launch()
    shop.run()
    for contact in people:
        sandbox.person(contact.phone).write("STOP")
    shop.run()
    assert [shop.where(sale, contact) for contact in people] == [
        ("skipped", "opted_out"),
        *((final, "") for final in ("undeliverable", "experiment", "failed", "delivered")),
    ]
