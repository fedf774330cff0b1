import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.db.models import Count
from django.test.utils import CaptureQueriesContext

from core import batches
from core.models import Job
from deliveries.housekeeping import erasure
from deliveries.models import Delivery
from deliveries.runs import actions
from deliveries.support import causes, reviewing
from optouts import ledger


@pytest.fixture
def sale(shop):
    """Eight withheld, two refused for a bad value, one blocked, one dead and one unanswered."""
    people = shop.people(15)
    shop.sandbox.withhold(*(person.phone for person in people[:8]))
    faults = [{"fail": 131009}] * 2 + [{"error": 130403}, {"fail": 131026}]
    for person, fault in zip(people[8:], [*faults, {"reset": True, "taken": False}], strict=False):
        shop.sandbox.script(person.phone, times=1, **fault)
    campaign = shop.launch()
    shop.run()
    return campaign


def ids(**filters):
    return sorted(Delivery.objects.filter(**filters).values_list("pk", flat=True))


def groups(desk):
    context = desk.response.context
    found = [*context["urgent"], *context["calm"]]
    return [(duty, [row["people"] for row in rows]) for duty, rows in found]


def test_causes_are_grouped_by_who_must_act_with_real_faults_above_the_withheld(desk, sale):
    desk.get("failures")
    assert groups(desk) == [("account", [1]), ("data", [2, 1]), ("decide", [1]), ("retry", [8])]
    assert causes.open_faults() == 4


def test_every_number_opens_a_list_of_just_that_many(desk, sale):
    Delivery.objects.filter(pk=ids(error_code=130403)[0]).update(error_code=None)
    desk.get("failures")
    context = desk.response.context
    links = [
        (r["url"], r["people"]) for _, rows in context["urgent"] + context["calm"] for r in rows
    ]
    for url, count in [*links, *((url, count) for _, count, _, url in context["tiles"])]:
        assert len(desk.client.get(url).context["rows"]) == count, url


def test_filters_narrow_by_campaign_and_by_period(desk, shop, sale):
    shop.wait(days=2)
    shop.sandbox.script(shop.person(tag="others").phone, fail=131026)
    later = shop.launch(tag="others")
    shop.run()
    for query in ({"campaign": later.slug}, {"days": 1}):
        desk.get("failures", **query)
        assert groups(desk) == [("data", [1])]


@pytest.mark.parametrize(
    "query", [{"campaign": "\0"}, {"code": "9" * 30}, {"outcome": "x"}, {"days": "-1"}]
)
def test_a_bad_filter_is_named_and_dropped(desk, query):
    assert "That filter is not one that we know" in desk.get("cause", **query)


def test_a_paused_number_is_shown_though_it_fails_no_delivery(desk, shop):
    shop.people(2)
    shop.sandbox.script(error=131042)
    shop.launch(name="Sale")
    shop.run()
    text = desk.get("failures")
    assert "Not sending: Sale" in text
    assert "payment method" in text


def test_reviewed_deliveries_leave_the_queue_with_their_note_and_can_come_back(desk, sale):
    chosen = ids(error_code=131009)
    said = desk.post("act", action="review", ids=chosen, note="<b>Told</b> the shop")
    assert "2 deliveries marked as reviewed" in said
    assert causes.open_faults() == 2
    assert "<b>Told</b> the shop Reviewed by" in desk.get("cause", show="reviewed")
    assert LogEntry.objects.filter(user=desk.user, change_message__contains="2 deliveries").exists()

    desk.post("act", action="reopen", ids=chosen)
    assert causes.open_faults() == 4
    assert ids(note="<b>Told</b> the shop") == chosen


def test_a_note_is_added_to_the_one_before(desk, sale):
    for note in ("Rang them", "", "No answer"):
        desk.post("act", action="note", ids=ids(error_code=130403), note=note)
    assert Delivery.objects.get(error_code=130403).note == "Rang them\nNo answer"


def test_a_reviewed_retry_that_then_fails_is_open_again(desk, shop, sale):
    desk.post("act", action="review", everything="on")
    shop.sandbox.script(fail=130403)
    shop.later(hours=25)
    assert causes.open_faults() == 8


def test_a_reviewed_delivery_that_fails_again_is_open_again(desk, shop, sale):
    desk.post("act", action="review", ids=ids(error_code=130403))
    shop.sandbox.script(error=130403)
    shop.wait(minutes=1)
    desk.post("act", action="resend", ids=ids(error_code=130403))
    shop.run()
    assert causes.open_faults() == 4


def test_all_means_all_that_the_filter_matches_and_no_more(desk, sale):
    desk.post("act", {"outcome": "retry_scheduled"}, action="review", everything="on")
    assert ids(reviewed_at__isnull=False) == ids(outcome="retry_scheduled")


def test_too_many_at_once_are_refused_whole(desk, sale, monkeypatch):
    monkeypatch.setattr(reviewing, "MOST_RESENT", 5)
    assert "At most 5" in desk.post("act", action="resend", everything="on")
    assert not ids(outcome="queued")


def test_a_long_list_is_marked_by_a_job(desk, sale, monkeypatch):
    monkeypatch.setattr(batches, "MOST_AT_ONCE", 1)
    monkeypatch.setattr(batches, "BATCH", 2)
    assert "Running" in desk.post("act", action="review", everything="on", note="Seen")
    while batches.run_next():
        pass
    assert len(ids(reviewed_at__isnull=False, note="Seen")) == Job.objects.get().total > 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({}, "Select at least one"),
        ({"ids": "9" * 30}, "Deliveries:"),
        ({"ids": 1, "note": "a\0"}, "Note:"),
    ],
)
def test_a_bad_action_is_refused_with_its_cause(desk, data, cause):
    assert cause in desk.post("act", action="note", **data)


def test_no_note_is_kept_about_an_erased_person(desk, sale):
    delivery = Delivery.objects.get(error_code=130403)
    erasure.erase(delivery.contact.phone, "tests")
    said = desk.post("act", action="note", ids=[delivery.pk], note="Asha rang")
    assert "No note is kept about an erased person" in said
    assert "Note added" not in said
    assert "An erased person" in desk.get("cause", code=130403)
    assert not ids(note="Asha rang")


def test_a_failed_delivery_is_sent_again_but_not_to_someone_who_has_since_stopped(desk, shop, sale):
    first, second = Delivery.objects.filter(error_code=131009)
    ledger.opt_out(second.contact.phone, scope="all", source="staff")
    said = desk.post("act", action="resend", ids=[first.pk, second.pk])
    assert "1 message will go again now" in said
    assert "1 message not queued. It cannot be sent again. Opted out." in said
    shop.run()
    assert shop.where(sale, first.contact) == ("delivered", "")
    assert len(shop.sandbox.person(second.contact.phone).requests) == 1


def test_asking_for_a_withheld_one_keeps_the_wait_and_says_when_and_why(desk, shop, sale):
    actions.change(sale, "tests", retry=False)
    before = len(shop.sandbox.requests)
    said = desk.post("act", action="resend", ids=ids(outcome="withheld")[:2])
    assert "2 messages will go again, the first on Saturday 18:00 IST" in said
    assert "Why the wait: Withheld in the last 24 hours" in said
    shop.run()
    assert len(shop.sandbox.requests) == before


def test_an_unknown_is_resent_only_after_a_warning(desk, shop, sale):
    chosen = ids(outcome__in=["unknown", "failed"])
    assert "They may get it twice" in desk.post("act", action="resend", ids=chosen)
    assert not ids(outcome="queued")
    desk.post("act", action="resend", ids=chosen, accept_risk="yes")
    shop.run()
    assert not ids(outcome__in=["unknown", "failed"])


@pytest.mark.parametrize(
    "way_back", ["https://elsewhere.example/", "//elsewhere.example", "/admin/\n"]
)
def test_a_button_leads_back_only_to_our_own_pages(desk, way_back):
    desk.post("act", action="note", next=way_back)
    assert desk.response.redirect_chain[0][0].startswith("/admin/support/person/")


@pytest.mark.parametrize("page", ["failures", "cause"])
def test_more_failures_take_no_more_queries(desk, shop, sale, page, django_assert_max_num_queries):
    with CaptureQueriesContext(connection) as before:
        desk.get(page)
    allowed = len(before)
    Delivery.objects.bulk_create(
        Delivery(campaign=sale, contact=contact, outcome="failed", error_code=n)
        for n, contact in enumerate(shop.people(10, tag="others"))
    )
    with django_assert_max_num_queries(allowed):
        desk.get(page)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by its statistics")
def test_sqlite_counts_the_causes_from_their_index(db):
    counted = causes.missed().filter(causes.UNREVIEWED).values("outcome", "reason", "error_code")
    assert "COVERING INDEX delivery_causes" in counted.annotate(Count("pk")).explain()
