"""Replies in floods, bodies that are huge or harmful, and a database with no room."""

from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from campaigns import states
from core import clock, jobs
from deliveries import worker
from deliveries.housekeeping import chores, health, pruning, supervision
from deliveries.inbox import applying, intake, parts, personal
from deliveries.models import Attempt, Chore, Reply, SetAside, Webhook
from deliveries.runs import stops
from optouts import ledger
from optouts.ledger import aliases
from optouts.models import ConsentEvent, EntryKind, Source
from tests.deliveries.test_webhooks import envelope, message, now, post, status
from tests.factories.users import UserFactory

USER_ID, OLD_PHONE = "IN.1000000000000001", "+919111111111"


class Killed(BaseException):
    pass


def texts(text, phones):
    return [message(text, f"wamid.{text}{phone}", phone) for phone in phones]


def strangers(count):
    return [f"+9198{n:08}" for n in range(count)]


def sent_to(sandbox):
    return {request.to for request in sandbox.requests if request.template}


def problem():
    health.HeartbeatWriter()()
    return health.status(timezone.now()).problem


@pytest.fixture
def send_only(monkeypatch):
    """What a worker sends while another one is slow with the inbox."""

    def run():
        with monkeypatch.context() as patch:
            patch.setattr(applying, "apply_batch", lambda: False)
            patch.setattr(stops, "follow_ledger", lambda now: False)
            sender = worker.Worker()
            for _ in range(8):
                sender._tick()
            sender._wind_down()

    return run


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "EVENTS_IN_A_PART", 5)
    monkeypatch.setattr(applying, "MOST_BYTES", 1)
    for module in (intake, applying):
        monkeypatch.setattr(module, "LARGEST_READ", 1000)


def by_phone(client, phone):
    post(client, envelope(messages=texts("STOP", [phone])))


def by_user_id(client, phone):
    aliases.link([(USER_ID, phone)])
    post(client, envelope(messages=[message("STOP", phone="") | {"from_user_id": USER_ID}]))


def by_another_form(client, phone):
    aliases.link([(OLD_PHONE, phone)])
    by_phone(client, OLD_PHONE)


def by_switch(client, phone):
    stop = {"wa_id": phone[1:], "value": "stop", "timestamp": now()}
    post(client, envelope(user_preferences=[stop]))


def change_of_number(phone):
    system = {"type": "user_changed_number", "wa_id": phone[1:]}
    return message("", "wamid.MOVE", OLD_PHONE) | {"type": "system", "system": system}


def with_a_change_of_number(client, phone):
    post(client, envelope(messages=[*texts("STOP", [OLD_PHONE]), change_of_number(phone)]))


def from_the_number_they_left(client, phone):
    post(client, envelope(messages=[change_of_number(phone)]))
    applying.apply_batch()
    by_phone(client, OLD_PHONE)


def by_notice_for_the_number_they_left(client, phone):
    post(client, envelope(messages=[change_of_number(phone)]))
    applying.apply_batch()
    ledger.opt_out(OLD_PHONE, scope="all", source=Source.STAFF)


@pytest.mark.parametrize(
    "stop",
    [
        *(by_phone, by_user_id, by_another_form, by_switch, with_a_change_of_number),
        *(from_the_number_they_left, by_notice_for_the_number_they_left),
    ],
)
def test_a_waiting_stop_holds_back_its_sender_and_nobody_else(shop, client, send_only, stop):
    asha, *others = shop.people(3)
    stop(client, asha.phone)
    shop.launch()
    send_only()
    assert sent_to(shop.sandbox) == {other.phone for other in others}


def test_a_stop_from_an_old_ivorian_number_holds_back_each_that_it_may_be(shop, client, send_only):
    shop.policy(quiet_start="01:00", quiet_end="02:00")
    shop.person(phone="+2250507123456")
    other = shop.person()
    by_phone(client, "+22507123456")
    shop.launch()
    send_only()
    assert sent_to(shop.sandbox) == {other.phone}


@pytest.mark.parametrize(
    "value",
    [
        lambda: {"messages": [message("STOP", phone="") | {"from_user_id": USER_ID}]},
        lambda: {"messages": [7]},
        lambda: {"statuses": [status("wamid.1", "failed", 131050)]},
        lambda: {"messages": texts("STOP", strangers(400))},
    ],
    ids=["unknown user id", "unreadable", "131050", "large and not yet read"],
)
def test_a_body_that_cannot_be_tied_to_people_holds_back_everyone(shop, client, send_only, value):
    asha = shop.person()
    post(client, envelope(**value()))
    shop.launch()
    send_only()
    assert sent_to(shop.sandbox) == set()
    worker.work()
    assert sent_to(shop.sandbox) == {asha.phone}


@pytest.mark.parametrize("text", ["STOP", "Thanks"])
def test_twenty_messages_take_no_more_queries_than_two(shop, client, text):
    phones = [person.phone for person in shop.people(22)]
    shop.launch()
    shop.run()
    counts = []
    for some in (phones[:2], phones[2:]):
        for one in texts(text, some):
            post(client, envelope(messages=[one]))
        with CaptureQueriesContext(connection) as queries:
            applying.apply_batch()
        counts.append(len(queries))
    assert Reply.objects.filter(delivery__isnull=False).count() == 22
    assert counts[1] <= counts[0]


def test_stop_twice_in_one_set_is_confirmed_once(shop, client):
    phone = shop.person().phone
    post(client, envelope(messages=[message("STOP", f"wamid.{n}", phone) for n in (1, 2, 2)]))
    applying.apply_batch()
    assert (Reply.objects.count(), Attempt.objects.count()) == (2, 1)


def test_a_large_body_goes_in_parts_while_others_get_through(shop, client, send_only, small_parts):
    last, later, free = shop.people(3)
    post(client, envelope(messages=texts("STOP", [*strangers(19), last.phone])))
    applying.apply_batch()
    applying.apply_batch()
    assert Reply.objects.count() == 5
    by_phone(client, later.phone)
    applying.apply_batch()
    assert ledger.standing(later.phone).label == "opted_out"
    shop.wait(seconds=30)
    shop.launch()
    send_only()
    assert ledger.standing(last.phone).label == "opted_in"
    assert sent_to(shop.sandbox) == {free.phone}
    worker.work()
    assert (Reply.objects.count(), sent_to(shop.sandbox)) == (21, {free.phone})


def test_a_large_body_of_statuses_or_history_loses_nothing(shop, client, small_parts):
    shop.sandbox.script(statuses=[])
    people, sale = shop.people(12), shop.launch()
    worker.work()
    post(client, envelope(statuses=[status(r.message_id, "read") for r in shop.sandbox.requests]))
    threads = [{"id": p.phone[1:], "messages": texts("STOP", [p.phone])} for p in people]
    post(client, envelope(history=[{"threads": threads}]))
    worker.work()
    assert shop.outcomes(sale) == {"delivered": 12}
    assert Reply.objects.filter(backfill=True, action="opt_out").count() == 12
    assert not Webhook.objects.exists()


@pytest.fixture
def poison(monkeypatch):
    """Whoever writes from one of these phones kills the worker, after doing some of the work."""
    phones, apply = set(), personal.apply

    def choke(arrivals, now):
        apply(arrivals, now)
        if any(arrival.event.phone in phones for arrival in arrivals):
            raise Killed

    monkeypatch.setattr(personal, "apply", choke)
    return phones


def work_until_it_lives(shop):
    for deaths in range(20):
        try:
            worker.work()
        except Killed:
            shop.wait(seconds=jobs.LEASE.total_seconds())
        else:
            return deaths
    pytest.fail("The workers never stopped dying.")


def test_a_crash_midway_loses_and_repeats_nothing(shop, client, small_parts, poison):
    phones = strangers(15)
    post(client, envelope(messages=texts("STOP", phones)))
    poison.add(phones[7])
    with pytest.raises(Killed):
        worker.work()
    assert Reply.objects.count() == 5
    poison.clear()
    shop.later(seconds=jobs.LEASE.total_seconds())
    assert ConsentEvent.objects.filter(kind=EntryKind.OPT_OUT).count() == 15
    assert sorted(request.to for request in shop.sandbox.requests) == phones


def test_a_message_that_kills_workers_is_set_aside_and_holds_its_sender(shop, client, poison):
    asha, ravi, free = shop.people(3)
    poison.add(asha.phone)
    post(client, envelope(messages=texts("STOP", [asha.phone, ravi.phone])))
    sale = shop.launch()
    assert work_until_it_lives(shop) == jobs.MOST_FAILURES
    assert ledger.standing(ravi.phone).label == "opted_out"
    assert (sent_to(shop.sandbox), shop.where(sale, asha)) == ({free.phone}, ("queued", "review"))
    assert problem().startswith("Set aside")

    pruning.prune(timezone.now() + 2 * pruning.RAW_KEPT_FOR)
    client.force_login(UserFactory(role="Admin"))
    assert f"Nothing goes to {asha.phone}" in client.get("/admin/health/").text
    client.post(f"/admin/health/{SetAside.objects.get().pk}/release/")
    shop.later(minutes=5)
    assert (sent_to(shop.sandbox), problem()) == ({free.phone, asha.phone}, "")


def test_a_body_whose_reading_kills_workers_holds_everyone(shop, client, small_parts, monkeypatch):
    def die(*args, **options):
        raise Killed

    monkeypatch.setattr(parts, "events_in", die)
    shop.person()
    post(client, envelope(messages=texts("STOP", strangers(20))))
    shop.launch()
    work_until_it_lives(shop)
    assert (SetAside.objects.get().holds, shop.sandbox.requests) == ("*", [])


@pytest.mark.parametrize("fault", [Killed, ValueError])
def test_a_chore_that_keeps_failing_is_shown_until_it_works(shop, monkeypatch, fault):
    faults = [fault]

    def sweep(now):
        if faults:
            raise faults[0]
        return False

    monkeypatch.setattr(chores, "QUICK", (sweep, *chores.QUICK))
    asha = shop.person()
    shop.launch()
    work_until_it_lives(shop)
    assert sent_to(shop.sandbox) == {asha.phone}
    assert "sweep" in problem()
    faults.clear()
    shop.later(hours=1)
    assert problem() == ""


def test_health_notices_a_stop_that_nobody_applies(shop, client):
    by_phone(client, OLD_PHONE)
    assert problem() == ""
    shop.wait(minutes=3)
    assert problem().startswith("Stalled")


@pytest.mark.parametrize("path", ["/healthz", "/healthz/workers"])
def test_health_fails_while_a_webhook_cannot_be_stored(shop, client, path):
    def full(execute, sql, *args):
        if sql.startswith("INSERT"):
            raise OperationalError("database or disk is full")
        return execute(sql, *args)

    health.HeartbeatWriter()()
    with connection.execute_wrapper(full):
        answer = client.get(path)
    assert (answer.status_code, answer.text[:25]) == (503, "Webhooks cannot be stored")
    assert client.get(path).status_code == 200
    assert not Webhook.objects.exists()


def test_work_outlasts_a_database_restart_without_a_traceback(shop, monkeypatch, caplog):
    asha, calls = shop.person(), []

    def restart():
        calls.append(1)
        if len(calls) == 2:
            raise OperationalError("the database system is shutting down")

    monkeypatch.setattr(health, "HeartbeatWriter", lambda: restart)
    monkeypatch.setattr(connection, "close", lambda: None)
    shop.launch()
    call_command("work")
    assert sent_to(shop.sandbox) == {asha.phone}
    assert "shutting down" in caplog.text
    assert "Traceback" not in caplog.text


def test_work_says_in_a_line_that_the_database_is_gone(db):
    def gone(*args):
        raise OperationalError("connection refused\nIs the server running?")

    with connection.execute_wrapper(gone), pytest.raises(CommandError, match="refused"):
        call_command("work")


def test_work_waits_for_a_chore_that_a_dead_worker_held(shop, monkeypatch):
    shop.person()
    sale = states.launch(shop.draft(), "tests")
    monkeypatch.setattr(supervision, "_ended_well", set())
    Chore.objects.update_or_create(
        name="deliveries.runs.enrolment.enrol_next",
        defaults={"failures": 1, "leased_until": clock.now() + timedelta(seconds=0.5)},
    )
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 1}
