"""Long lists are tagged and exported by workers, a batch at a time."""

import csv
import io
import sys
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest
from django.utils import timezone

from campaigns.models import Campaign
from contacts import tagging
from contacts.models import Contact, Tag
from core import batches, jobs
from core.models import Batch, Job
from deliveries import worker
from deliveries.housekeeping import erasure, pruning
from deliveries.runs import enrolment
from optouts import ledger
from optouts.models import Scope, Source
from tests.factories.campaigns import CampaignFactory
from tests.factories.contacts import ContactFactory, SegmentFactory, TagFactory, named
from tests.factories.deliveries import DeliveryFactory
from tests.factories.users import UserFactory
from tests.spreadsheets.files import cells

pytestmark = pytest.mark.django_db
RETAG, EXPORT = "/admin/contacts/retag/", "/admin/contacts/export/"


@pytest.fixture
def ada(client):
    client.force_login(UserFactory(role="Admin"))
    return client


@pytest.fixture
def five(monkeypatch):
    """A list that counts as long, and takes three batches."""
    monkeypatch.setattr(batches, "MOST_AT_ONCE", 3)
    monkeypatch.setattr(batches, "BATCH", 2)
    return [ContactFactory(fields={f"field_{n}": "=x"}) for n in range(5)]


def finish():
    while batches.run_next():
        pass


def test_a_long_list_is_tagged_by_the_workers_as_it_was_when_asked(ada, five):
    url = ada.post(RETAG, {"name": "sale", "who": "all"}).url
    assert "0 of 5" in ada.get(url).text
    assert "still changing" in ada.post(RETAG, {"name": "sale", "who": "all"}, follow=True).text
    ContactFactory()
    worker.work()
    assert "Added the tag “sale” to 5 people" in ada.get(url).text
    assert set(Tag.objects.get().contacts.all()) == set(five)
    assert url in ada.get("/admin/core/job/").text

    url = ada.post(RETAG, {"name": "SALE", "who": "all", "remove": ""}).url
    finish()
    assert "off 5 people" in ada.get(url).text
    assert not Batch.objects.exists()


def test_a_worker_that_dies_in_a_batch_loses_and_repeats_nothing(ada, five, monkeypatch):
    url, apply = ada.post(RETAG, {"name": "sale", "who": "all"}).url, tagging.AddTag.apply
    batches.run_next()
    with monkeypatch.context() as patch:
        patch.setattr(tagging.AddTag, "apply", lambda *a: (apply(*a), sys.exit()))
        with pytest.raises(SystemExit):
            batches.run_next()
    assert not batches.run_next()
    Job.objects.update(leased_until=timezone.now() - jobs.LEASE)
    finish()
    assert "to 5 people" in ada.get(url).text


def test_a_stopped_job_does_no_more(ada, five):
    url = ada.post(RETAG, {"name": "sale", "who": "all"}).url
    batches.run_next()
    assert "stays done" in ada.post(f"{url}stop/", follow=True).text
    finish()
    assert Tag.objects.get().contacts.count() == 2


def test_a_campaign_waits_for_its_tag_to_be_whole(ada, five):
    ada.post(RETAG, {"name": "sale", "who": "all"})
    now = timezone.now()
    campaign = CampaignFactory(
        tag=Tag.objects.get(),
        state=Campaign.State.SCHEDULED,
        launched_at=now,
        starts_at=now,
        offer_ends_at=now + timedelta(days=2),
    )
    batches.run_next()
    assert not enrolment.enrol_next(now)
    finish()
    enrolment.enrol_next(now)
    assert campaign.deliveries.count() == 5


def test_a_large_tag_is_deleted_by_a_job_unless_it_comes_into_use(ada, five):
    for name in ("old", "wanted"):
        TagFactory(name=name).contacts.set(five)
    old, wanted = (
        ada.post(f"/admin/contacts/tag/{tag.pk}/delete/", {"post": "yes"}).url
        for tag in Tag.objects.all()
    )
    CampaignFactory(tag=tagging.find("wanted"))
    finish()
    assert "Deleted the tag “old”" in ada.get(old).text
    assert "not deleted" in ada.get(wanted).text
    assert Tag.objects.get().contacts.count() == 5


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
@pytest.mark.parametrize("address", [EXPORT, "/admin/optouts/export/", "/admin/people/export/"])
def test_a_job_makes_the_same_file_as_a_request(ada, five, monkeypatch, address, format):
    campaign = CampaignFactory()
    for contact in five:
        DeliveryFactory(contact=contact, campaign=campaign)
        ledger.opt_out(contact.phone, scope=Scope.ALL, source=Source.KEYWORD)

    def ask():
        return ada.post(f"{address}?format={format}" if "people" in address else address, form)

    form = {"format": format}
    url = ask().url
    assert ask().url == url
    assert ada.get(f"{url}download/").url == url
    finish()
    made = cells(ada.get(f"{url}download/").getvalue())
    monkeypatch.setattr(batches, "MOST_AT_ONCE", 5)
    assert made == cells(ask().getvalue())
    assert len(made) == 6


def test_an_export_is_only_for_those_who_may_export_and_is_gone_in_a_week(ada, five):
    url = ada.post(EXPORT).url
    finish()
    ada.force_login(UserFactory(role="Support"))
    assert {ada.get(url + end).status_code for end in ("", "download/")} == {403}
    pruning.prune(timezone.now() + timedelta(days=5))
    assert Batch.objects.exists()
    pruning.prune(timezone.now() + timedelta(days=6, hours=1))
    assert not Batch.objects.exists()


@pytest.mark.parametrize("steps", [1, 3])
def test_an_erasure_deletes_exports_finished_or_not(ada, five, steps):
    url = ada.post(EXPORT).url
    for _ in range(steps):
        batches.run_next()
    erasure.erase(five[0].phone, "tests")
    finish()
    assert not Batch.objects.exists()
    assert "erased" in ada.get(f"{url}download/", follow=True).text


def test_a_cell_that_a_workbook_cannot_hold_stops_the_export_and_says_why(ada, five):
    Contact.objects.filter(pk=five[0].pk).update(fields={"essay": "x" * 40_000})
    url = ada.post(EXPORT, {"format": "xlsx"}).url
    finish()
    at_once = ada.post(f"{EXPORT}?q={five[0].phone[1:]}", {"format": "xlsx"}, follow=True)
    for page in (ada.get(url), at_once):
        assert "has 40,000 characters" in page.text


def test_a_pages_export_has_local_times_and_words(ada, settings):
    settings.TIME_ZONE = "Asia/Kolkata"
    at = datetime(2026, 1, 9, 20, 0, tzinfo=UTC)
    DeliveryFactory(outcome="skipped", reason="no_consent", read_at=at)

    book = openpyxl.load_workbook(
        io.BytesIO(ada.get("/admin/people/export/?format=xlsx").getvalue())
    )
    row = dict(zip(*book.active.values, strict=True))
    assert row["read_at"].isoformat() == "2026-01-10T01:30:00"
    assert (row["reason"], row["reason_in_words"]) == ("no_consent", "No recorded opt-in")
    [row] = csv.DictReader(io.StringIO(ada.get("/admin/people/export/").getvalue().decode()))
    assert row["read_at"] == "2026-01-10T01:30:00+05:30"


def test_adding_to_a_tag_that_exists_asks_first_and_names_its_campaigns(ada):
    tag = TagFactory(name="vip")
    inner = SegmentFactory(where=[named("tag", "any", tag)])
    outer = SegmentFactory(where=[named("segment", "none", inner)])
    CampaignFactory(name="By segment", tag=None, segment=outer, state="scheduled")
    DeliveryFactory()

    for address in (RETAG, "/admin/people/tag/"):
        question = ada.post(address, {"name": "VIP", "who": "all"})
        assert "By segment" in question.text
    CampaignFactory(name="Since then", tag=tag, state="scheduled")
    shown = question.context["shown"].split('"')[-2]
    stale = ada.post(address, {"name": "VIP", "merge": "yes", "shown": shown}, follow=True)
    assert "Since then" in stale.text
    assert not tag.contacts.exists()

    ada.post(address, {"name": "VIP", "merge": "yes"})
    assert tag.contacts.count() == 1


def test_a_person_follows_a_job_in_the_browser(sign_in, five):
    CampaignFactory(tag=TagFactory(name="vip"), state="scheduled", starts_at=timezone.now())
    page = sign_in(UserFactory(role="Marketer"))
    page.goto("/admin/contacts/contact/")
    page.check("#action-toggle")
    page.select_option("[name=action]", "tag")
    page.fill("[name=name]", "VIP")
    page.press("[name=name]", "Enter")
    page.wait_for_selector("[name=merge]")
    page.get_by_role("button", name="Add 5 people to this tag").dblclick()
    page.get_by_text("0 of 5").wait_for()
    finish()
    page.get_by_text("Added the tag “vip” to 5 people.").wait_for()
    assert Job.objects.count() == 1

    page.get_by_role("link", name="Back to the list").click()
    page.get_by_role("button", name="Export", exact=True).click()
    page.get_by_text("0 of 5").wait_for()
    finish()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download contacts.csv").click()
    assert len(cells(download.value.path().read_bytes())) == 6
