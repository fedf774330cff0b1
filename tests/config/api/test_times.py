"""A typed time gets one answer from the pages, the commands and the API."""

from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from campaigns.pages.forms.campaign import CampaignForm
from core.times import parse_time
from tests.factories.campaigns import CampaignFactory
from tests.factories.contacts import ContactFactory

UNCLEAR = "comes twice or not at all in Europe/Berlin"


@pytest.fixture
def campaign(db, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    return CampaignFactory(slug="sale")


@pytest.fixture(params=["command", "api", "campaign page", "editor"])
def end_offer(request, campaign, api, admin_client):
    """Types the offer's end in one place, and returns what is said there."""

    def command(text):
        try:
            call_command("campaign", "set", "sale", "--offer-ends", text)
        except CommandError as error:
            return str(error)

    def by_api(text):
        return api.call("PATCH", "campaigns/sale", {"offer_ends_at": text}).text

    def page(url, text, **more):
        day, _, clock = text.partition("T")
        data = {"offer_ends_at": day, "offer_ends_at_time": clock, "max_retries": 2, **more}
        return admin_client.post(url, data, follow=True).text

    def editor(text):
        shown = CampaignForm(None, campaign, {}).initial
        more = {name: shown[name] for name in ("name", "audience", "number", "template")}
        return page(reverse("campaigns:edit", args=["sale"]), text, **more)

    return {
        "command": command,
        "api": by_api,
        "campaign page": lambda text: page(reverse("marketing:offer", args=["sale"]), text),
        "editor": editor,
    }[request.param]


def test_an_offer_that_ends_on_a_date_lasts_all_that_day(campaign, end_offer):
    end_offer("2099-01-10")
    campaign.refresh_from_db()
    assert campaign.offer_ends_at == datetime(2099, 1, 10, 22, 59, 59, tzinfo=UTC)

    end_offer("2099-01-10T00:00")
    campaign.refresh_from_db()
    assert campaign.offer_ends_at == datetime(2099, 1, 9, 23, tzinfo=UTC)


@pytest.mark.parametrize("text", ["2099-03-29T02:30", "2099-10-25T02:30"])
def test_an_end_that_the_clocks_skip_or_repeat_is_refused_everywhere(campaign, end_offer, text):
    before = campaign.offer_ends_at
    assert UNCLEAR in end_offer(text)
    campaign.refresh_from_db()
    assert campaign.offer_ends_at == before


@pytest.mark.parametrize("at", ["2025-03-30T02:30", "2025-10-26T02:30"])
def test_so_is_the_time_of_a_consent_or_a_conversion(campaign, api, at):
    phone = ContactFactory().phone
    for path, body in {
        "optouts": {"at": at},
        "optins": {"at": at, "source": "Till", "wording": "Send me offers"},
        "contacts": {"consent": {"source": "Till", "at": at}},
        "conversions": {"at": at, "idempotency_key": "order-1"},
    }.items():
        assert UNCLEAR in api.post(path, {"phone": phone, **body}, 422)["error"]["message"]
    assert api.post("optouts", {"phone": phone, "at": f"{at}+01:00"})["opted_out"]


def test_an_end_in_the_repeated_hour_survives_a_form_that_leaves_it_alone(campaign, admin_client):
    call_command("campaign", "set", "sale", "--offer-ends", "2099-10-25T02:30+01:00")
    data = {"offer_ends_at": "2099-10-25", "offer_ends_at_time": "02:30", "max_retries": 1}

    admin_client.post(reverse("marketing:offer", args=["sale"]), data)

    campaign.refresh_from_db()
    assert campaign.max_retries == 1
    assert campaign.offer_ends_at == datetime(2099, 10, 25, 1, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("day", "end_of_day", "expected"),
    [
        ("2025-09-07", False, "2025-09-07T01:00:00-03:00"),
        ("2025-09-06", True, "2025-09-06T23:59:59-04:00"),
        ("2025-04-05", True, "2025-04-05T23:59:59-04:00"),
    ],
)
def test_a_date_is_clear_where_the_clocks_change_at_midnight(settings, day, end_of_day, expected):
    settings.TIME_ZONE = "America/Santiago"
    assert parse_time(day, end_of_day=end_of_day) == datetime.fromisoformat(expected)
