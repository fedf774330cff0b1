import csv
import io
import json

import pytest
from django.core.management import call_command
from django.utils import timezone

from campaigns.claims import claim_link
from contacts.models import Contact
from deliveries.housekeeping import erasure
from deliveries.reports.cohorts import Cohort
from deliveries.rules.outcomes import Outcome, Reason, is_unreached
from optouts import ledger
from optouts.keywords import reviews
from optouts.ledger import aliases
from optouts.models import EntryKind, Review, Scope, Source
from tests.factories.deliveries import DeliveryFactory
from tests.fixtures.shop import STAFF


@pytest.fixture
def missed(shop):
    """A campaign without retries, which reached one person and was withheld from another."""
    shop.person()
    person = shop.person(fields={"email": "asha@example.com", "reason": "gift"})
    shop.sandbox.withhold(person.phone, times=None)
    campaign = shop.launch(slug="sale", retry=False)
    shop.run()
    campaign.refresh_from_db()
    return campaign, person


def listed(campaign):
    return [delivery.contact for delivery in Cohort("unreached", campaign).deliveries()]


def exported(*flags):
    out, err = io.StringIO(), io.StringIO()
    call_command("campaign", "export", "sale", "--unreached", *flags, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_the_list_and_the_rule_agree_on_every_outcome(missed):
    campaign, person = missed
    for outcome in Outcome:
        for reason in ["", *Reason]:
            campaign.deliveries.filter(contact=person).update(outcome=outcome, reason=reason)
            assert listed(campaign) == [person] * is_unreached(outcome, reason)


@pytest.mark.parametrize(
    "change",
    [
        lambda one: ledger.opt_out(one.phone, scope=Scope.MARKETING, source=Source.STAFF),
        lambda one: ledger.record(
            [ledger.LedgerEntry(one.phone, EntryKind.META_STOP, Source.META)]
        ),
        lambda one: ledger.record([ledger.LedgerEntry(one.phone, EntryKind.WITHDRAW, Source.API)]),
        lambda one: ledger.record([ledger.LedgerEntry(one.phone, EntryKind.MOVED, Source.META)]),
        lambda one: one.deliveries.update(converted_at=timezone.now()),
        lambda one: erasure.erase(one.phone, STAFF),
    ],
    ids=["opted out", "stopped in WhatsApp", "withdrew", "left the number", "bought", "erased"],
)
def test_whoever_no_longer_wants_the_offer_leaves_the_list_at_once(missed, change):
    campaign, person = missed
    assert listed(campaign) == [person]

    change(person)

    assert listed(campaign) == []


@pytest.mark.parametrize("user_id", ["", "IN.1234567890"])
def test_a_review_under_any_address_keeps_them_off_the_list_until_it_is_closed(missed, user_id):
    campaign, person = missed
    reviews.ask(user_id or person.phone, text="enough", at=timezone.now(), message_id="m")
    aliases.link([(user_id, person.phone)])
    assert listed(campaign) == []

    reviews.close(Review.objects.get(), "dismissed", STAFF)

    assert listed(campaign) == [person]


def test_the_command_and_the_page_export_their_fields_and_the_claim_link(marketer, missed):
    campaign, person = missed

    def from_page(format):
        url = f"/admin/people/export/?show=unreached&campaign=sale&format={format}"
        return b"".join(marketer.get(url).streaming_content).decode("utf-8-sig")

    for text in (exported("--format", "jsonl")[0], from_page("jsonl")):
        line = json.loads(text)
        assert (line["phone"], line["fields"]) == (person.phone, person.fields)
        assert line["claim_link"] == claim_link(campaign) != ""
    for text in (exported()[0], from_page("csv")):
        [row] = csv.DictReader(io.StringIO(text))
        assert (row["email"], row["claim_link"]) == ("asha@example.com", claim_link(campaign))
        assert (row["reason"], row["fields.reason"]) == ("retry_off", "gift")


def test_the_unreached_can_be_tagged(marketer, missed):
    marketer.press("/admin/people/tag/?show=unreached&campaign=sale", name="By SMS")

    assert Contact.objects.get(tags__name="By SMS") == missed[1]


def test_the_claim_link_is_offered_only_while_the_offer_lasts(marketer, shop, missed):
    link = claim_link(missed[0])
    assert link in marketer.text("/admin/results/sale/")
    assert exported()[1] == ""

    shop.later(days=8)

    text = marketer.text("/admin/results/sale/")
    assert "Unreached 1 person" in text
    assert link not in text
    assert "The offer is over" in exported()[1]


def test_those_still_withheld_are_one_list_whether_or_not_a_retry_is_planned(marketer, sale):
    DeliveryFactory(campaign=sale, outcome="withheld", reason="retries_used")

    rows = marketer.rows(Cohort("still_withheld", sale).url)
    assert [row.outcome for row in rows] == ["retry_scheduled", "withheld"]
