"""Everyone, and any audience less some tags or segments."""

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from campaigns import editing
from campaigns.models import Campaign
from campaigns.pages import facts
from contacts import tagging
from contacts.models import Contact, Segment, Tag
from core import clock
from core.refusals import Refusal
from deliveries.reports.preview import preview
from deliveries.reports.samples import draw
from deliveries.reports.saturation import saturation
from tests.factories.contacts import ContactFactory


@pytest.fixture
def people(shop):
    """Asha is engaged, Ben is staff, Chen is neither, and Dev has no tag."""
    return {
        "Asha": shop.person(last_engaged_at=clock.now()),
        "Ben": ContactFactory(tags=["customers", "staff"]),
        "Chen": shop.person(),
        "Dev": ContactFactory(),
    }


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("--everyone", "Asha Ben Chen Dev"),
        ("--everyone --exclude-tag customers --exclude-tag staff", "Dev"),
        ("--tag customers --exclude-tag staff --exclude-segment engaged", "Chen"),
        ("--segment new --exclude-tag STAFF", "Chen Dev"),
    ],
)
def test_the_check_and_the_launch_agree_on_who_is_in(shop, people, typed, names):
    Contact.objects.filter(pk=ContactFactory().pk).update(erased_at=clock.now())
    wanted = {people[name].pk for name in names.split()}
    call_command("campaign", "create", "sale", "--template", "hello", *typed.split())
    sale = Campaign.objects.get()
    assert preview(sale, clock.now()).audience == len(wanted)
    assert draw(sale, clock.now(), over=0, wanted=10).of == len(wanted)

    call_command("campaign", "launch", "sale")
    shop.run()

    assert set(sale.deliveries.values_list("contact", flat=True)) == wanted


def test_a_reply_word_brings_nothing_to_someone_who_is_left_out(shop, people):
    offer = shop.launch(reply_words=["YES"], exclude_tags=["staff"])
    for name in ("Ben", "Chen"):
        shop.sandbox.person(people[name].phone).write("yes")
    shop.run()
    assert shop.delivery(offer).contact == people["Chen"]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("--everyone --tag staff", "not allowed with"),
        ("--no-everyone", "Choose a tag or a segment"),
        ("--everyone --exclude-tag stuff", "There is no tag 'stuff'"),
        ("--everyone --exclude-segment old", "There is no segment “old”"),
        ("--tag staff --exclude-tag staff", "would leave nobody"),
        ("--everyone " + " ".join(f"--exclude-tag {n}" for n in range(21)), "leave out 20 tags"),
    ],
)
def test_an_audience_that_cannot_be_is_refused(people, typed, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("campaign", "create", "sale", "--template", "hello", *typed.split())
    assert not Campaign.objects.exists()


def test_one_list_is_replaced_or_cleared_without_the_other(shop, people):
    sale = shop.draft(exclude_tags=["staff"], exclude_segments=["engaged"])
    seen = facts.everything(sale)

    call_command("campaign", "set", sale.slug, "--everyone", "--exclude-tag", "")

    sale.refresh_from_db()
    assert sale.audience_in_words == "everyone, except the segment Engaged"
    assert facts.everything(sale).items() - seen.items() >= {("Everyone", "on")}


def test_exclusions_are_copied_and_are_fixed_by_the_launch(shop, people):
    sale = shop.launch(exclude_tags=["staff"])
    with pytest.raises(Refusal, match="“Excluded tags” cannot change after the launch"):
        editing.change(sale, "tests", exclude_tags=[])

    copy = Campaign.objects.get(pk=editing.duplicate(sale, "tests").pk)
    assert copy.audience_in_words == "people tagged customers, except people tagged staff"


def test_what_a_campaign_leaves_out_cannot_be_deleted(shop, people, admin_client):
    staff, mine = Tag.objects.get(name="staff"), Segment.objects.create(name="Mine", slug="mine")
    sale = shop.draft(name="Sale", exclude_tags=[staff], exclude_segments=[mine])

    tag_page = admin_client.post(
        reverse("admin:contacts_tag_delete", args=[staff.pk]), {"post": "yes"}
    )
    segment_page = admin_client.post(
        reverse("contacts:delete_segment", args=[mine.pk]), follow=True
    )
    with pytest.raises(Refusal, match="is not deleted"):
        tagging.DeleteTag(staff.pk).apply([people["Ben"].pk])

    assert "Sale, which leaves out “staff”" in tag_page.text
    assert "Sale, which leaves out “Mine”" in segment_page.text
    assert list(tagging.campaigns_using([staff.pk])) == [sale]


def test_a_campaign_to_everyone_has_its_own_row_in_saturation(shop, people, admin_client):
    shop.launch(tag=None, everyone=True)
    shop.run()
    row = saturation(clock.now().date(), None).tables["Audience"][0]
    assert row.label == "Everyone"
    assert admin_client.get(row.total.whole.cohort.url).context["cohort"].deliveries().count() == 4
