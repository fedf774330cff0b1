from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command

from core.refusals import Refusal
from core.times import parse_duration, short_duration
from deliveries.runs import actions
from tests.fixtures.shop import STAFF


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("30m", "30m"), ("2H", "2h"), ("72h", "3d"), ("1 day 12 hours", "36h"), ("0", "0")],
)
def test_a_length_of_time_is_read_as_people_type_it(typed, shown):
    assert short_duration(parse_duration(typed)) == shown


@pytest.mark.parametrize("typed", ["30", "-2h", "1.5h", "1 month", "366d", "999999999d"])
def test_one_that_is_unclear_or_too_long_is_refused(typed):
    with pytest.raises(Refusal):
        parse_duration(typed)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"delay": "1h"}, "only for a campaign that starts on"),
        ({"on_event": "cart", "on_entry": True}, "not both"),
        ({"on_event": "cart", "cancel_on": "Cart"}, "cannot also cancel"),
        ({"on_event": "cart", "valid_for": "0"}, "nothing could be sent"),
        ({"on_entry": True, "reply_words": ["YES"]}, "cannot also wait"),
    ],
)
def test_options_that_contradict_each_other_are_refused(shop, asha, options, cause):
    with pytest.raises(Refusal, match=cause):
        shop.draft(**options)


def test_the_command_and_the_api_change_a_running_campaigns_template(cart, api):
    campaign = cart(delay="1h", offer_ends_at="2027-02-01")
    given = ["--template", "order_update", "--delay", "", "--valid-for", "12h"]
    call_command("campaign", "set", campaign.slug, *given, stdout=StringIO())
    campaign.refresh_from_db()
    assert (campaign.template.name, campaign.delay) == ("order_update", None)
    assert campaign.valid_for == timedelta(hours=12)

    shown = api.patch("campaigns/sale-1", {"template": "weekend_sale", "offer_ends_at": None})
    assert (shown["template"], shown["offer_ends_at"]) == ("weekend_sale", None)
    assert shown["valid_for"] == "12h"


def test_a_broadcast_keeps_its_template(shop, asha):
    with pytest.raises(Refusal, match="cannot change after the launch"):
        actions.change(shop.launch(), STAFF, template="winter_sale", language="es")
