from datetime import timedelta

import pytest

from campaigns import states
from campaigns.models import Event
from core import clock
from core.refusals import Refusal
from deliveries.housekeeping import pruning, restoring
from deliveries.reports import export
from deliveries.runs import actions
from deliveries.sending import windows
from tests.campaigns.files import PNG
from tests.deliveries.triggers.conftest import CART, said
from tests.fixtures.shop import STAFF

LINKED = {"1": "{event.item}", "2": "{link}"}


def test_it_broadcasts_nothing_and_runs_until_it_is_cancelled(shop, sandbox, cart, asha, happens):
    campaign = cart()
    shop.later(days=40)
    assert (shop.report(campaign)["state"], campaign.offer_ends_at) == ("running", None)
    assert not sandbox.requests

    assert happens(asha) == ["started"]
    shop.run()

    assert said(sandbox) == [["Asha", "Blue kurta"]]
    assert shop.outcomes(campaign) == {"delivered": 1}
    assert shop.report(campaign)["state"] == "running"


def test_its_own_end_finishes_it_and_all_that_waits(shop, cart, asha, happens):
    campaign = cart(delay="2h", offer_ends_at=clock.now() + timedelta(hours=1))
    happens(asha)
    shop.later(hours=1)

    assert shop.where(campaign) == ("skipped", "offer_ended")
    assert shop.report(campaign)["state"] == "finished"
    assert happens(asha) == ["not_running"]


def test_the_delay_counts_from_the_events_own_time(shop, sandbox, cart, asha, happens):
    cart(delay="2h")
    happens(asha, ago=1.5)
    shop.later(minutes=29)
    assert not sandbox.requests
    shop.later(minutes=2)
    assert len(sandbox.requests) == 1


def test_an_event_that_comes_too_late_is_skipped_and_holds_back_no_other(shop, cart, asha, happens):
    campaign = cart()
    assert happens(asha, ago=73) == happens(asha) == ["started"]
    shop.run()
    assert shop.outcomes(campaign) == {"skipped": 1, "delivered": 1}


def test_a_retry_must_fit_in_the_deliverys_own_offer(shop, sandbox, cart, asha, happens):
    campaign = cart()
    sandbox.withhold(asha.phone, times=None)
    happens(asha)
    shop.run()
    [line] = export.rows(campaign)
    assert line[2] == "retry_scheduled"
    assert line[6].startswith("2027-01-09T12:30")

    shop.later(hours=25)
    assert shop.where(campaign) == ("withheld", "offer_ended")
    assert actions.change(campaign, STAFF, valid_for="30d").planned == 0


def test_the_retry_toggle_replans_it(shop, sandbox, cart, asha, happens):
    campaign = cart(retry=False)
    sandbox.withhold(asha.phone)
    happens(asha)
    shop.run()
    assert actions.change(campaign, STAFF, retry=True).planned == 1


def test_a_retry_says_what_the_first_attempt_said(shop, sandbox, cart, asha, happens):
    campaign, ravi = cart(valid_for="90d", retry=False), shop.person(name="Ravi Das")
    sandbox.withhold(asha.phone)
    happens(asha)
    shop.run()
    values = {"1": "you", "2": "your {event.item}"}
    actions.change(campaign, STAFF, template="order_update", params=values, valid_for="1d")
    shop.wait(days=31)
    pruning.prune(clock.now())
    assert not Event.objects.exists()

    actions.change(campaign, STAFF, retry=True)
    shop.run()
    happens(ravi)
    shop.run()

    assert said(sandbox) == [["Asha", "Blue kurta"]] * 2 + [["you", "your Blue kurta"]]
    assert [one.template for one in sandbox.requests] == ["weekend_sale"] * 2 + ["order_update"]


def test_what_waits_keeps_its_header_file(shop, sandbox, cart, asha, happens, tmp_path):
    files = [tmp_path / "old.png", tmp_path / "new.png"]
    for file in files:
        file.write_bytes(PNG)
    values = {"1": "{event.item}", "header": str(files[0])}
    campaign = cart("new_arrivals", params=values, local_files=True, delay="1h")
    old = campaign.files["header"]
    happens(asha)
    actions.change(campaign, STAFF, params=values | {"header": str(files[1])}, local_files=True)
    shop.later(hours=1)

    [header] = sandbox.requests[0].body["template"]["components"][0]["parameters"]
    assert header["image"]["id"] == old.uploads.get().meta_id


def test_a_message_that_meta_refused_is_corrected_for_those_who_wait(
    shop, sandbox, cart, asha, happens
):
    campaign = cart()
    happens(asha)
    states.pause_for(campaign, "Meta refused the values.", 132012)
    actions.change(campaign, STAFF, params=CART | {"2": "20%"})
    actions.resume(campaign, STAFF)
    shop.run()
    assert said(sandbox) == [["Asha", "20%"]]


def test_a_change_must_leave_it_fit_to_send(cart):
    with pytest.raises(Refusal, match="The variable 2 has no value"):
        actions.change(cart(), STAFF, params={"1": "you"})


def test_only_an_event_has_values(shop, asha):
    with pytest.raises(Refusal, match=r"starts on an event can use \{event.item\}"):
        shop.launch("weekend_sale", params=CART)


def test_a_missing_value_or_link_skips_it(shop, cart, asha, happens):
    campaign = cart(params=LINKED)
    happens(asha, values={}, link="https://shop.example/cart/1")
    happens(shop.person())
    shop.run()
    assert shop.report(campaign)["reasons"] == {"skipped": {"missing_value": 2}}


def test_the_tracked_link_leads_to_the_events_own(shop, sandbox, client, cart, asha, happens):
    cart(params=LINKED, link_url="https://shop.example/")
    happens(asha, link="https://shop.example/cart/7731")
    shop.run()
    happens(shop.person())
    shop.run()
    led_to = [client.get(link).url for _, link in said(sandbox)]
    assert led_to == ["https://shop.example/cart/7731", "https://shop.example/"]


def test_a_limited_time_offer_shows_the_deliverys_own_end(shop, sandbox, cart, asha, happens):
    values = {"1": "you", "button.0": "SAVE", "button.1": "x"}
    campaign = cart("flash_offer", params=values, valid_for="5h")
    happens(asha, ago=2)
    shop.run()
    ends_at = shop.delivery(campaign).offer_ends_at
    assert str(int(ends_at.timestamp() * 1000)).encode() in sandbox.requests[0].raw


def test_events_in_a_pause_wait_until_their_own_offer_ends(shop, sandbox, cart, asha, happens):
    campaign, ravi = cart(), shop.person(name="Ravi Das")
    actions.pause(campaign, STAFF)
    happens(asha)
    shop.later(days=2)
    happens(ravi)
    shop.later(days=1)
    assert shop.where(campaign, asha) == ("skipped", "paused")

    actions.resume(campaign, STAFF)
    shop.run()
    assert said(sandbox) == [["Ravi", "Blue kurta"]]


def test_marketing_pauses_between_repeats_and_utility_does_not(shop, cart, asha, happens):
    cart(), cart("order_update")
    assert happens(asha) == ["started", "started"]
    assert happens(asha, ago=1) == ["too_soon", "started"]
    shop.wait(days=7)
    assert happens(asha) == ["started", "started"]


def test_our_cap_counts_the_same_campaigns_other_deliveries(shop, sandbox, cart, asha, happens):
    campaign = cart(repeat_after="0")
    happens(asha), happens(asha)
    shop.run()
    shop.later(hours=1)
    assert shop.report(campaign)["reasons"] == {"queued": {"frequency_cap": 1}}
    shop.later(hours=19, minutes=1)
    assert shop.outcomes(campaign) == {"delivered": 2}


def test_two_orders_each_get_their_own_update(shop, sandbox, cart, asha, api, event):
    cart("order_update")
    api.post("events/bulk", {"events": [event(asha, values={"item": n}) for n in (1, 2)]})
    shop.run()
    assert sorted(said(sandbox)) == [["Asha", "1"], ["Asha", "2"]]


def test_it_goes_ahead_of_a_broadcast_that_was_due_first(shop, sandbox, cart, asha, happens):
    shop.people(20, tag="list")
    broadcast = shop.launch(tag="list", offer_ends_at=clock.now() + timedelta(days=1))
    campaign = cart()
    happens(asha)
    shop.run()
    assert shop.delivery(campaign).sent_at < broadcast.deliveries.earliest("sent_at").sent_at


@pytest.mark.parametrize(("days", "first"), [(1, "hello"), (7, "weekend_sale")])
def test_for_one_person_the_offer_that_ends_first_goes_first(
    shop, sandbox, cart, asha, happens, days, first
):
    cart(), shop.launch(offer_ends_at=clock.now() + timedelta(days=days))
    happens(asha)
    shop.run()
    assert [request.template for request in sandbox.requests] == [first]


def test_a_window_sends_the_one_whose_offer_is_on(shop, sandbox, cart, asha, happens):
    campaign = cart(repeat_after="1d", retry=False, send_on_reply=True)
    sandbox.withhold(asha.phone, times=2)
    happens(asha, values={"item": "old"})
    shop.run()
    shop.later(days=4)
    happens(asha, values={"item": "new"})
    shop.run()

    sandbox.person(asha.phone).write("Do you ship to Pune?")
    shop.run()
    shop.later(minutes=6)

    assert [item for _, item in said(sandbox)] == ["old", "new", "new"]
    assert shop.outcomes(campaign) == {"withheld": 1, "delivered": 1}


def test_staff_cannot_send_it_to_someone_with_no_event(shop, sandbox, cart, asha):
    campaign = cart(params={"1": "you", "2": "20%"})
    sandbox.person(asha.phone).write("Hello")
    shop.run()
    assert windows.offers_for(asha, clock.now()) == []
    with pytest.raises(Refusal, match="only when something triggers it"):
        windows.send_now(asha, campaign, STAFF)


def test_a_restore_doubts_only_what_could_have_been_due(shop, sandbox, cart, asha, happens):
    campaign, ravi = cart(delay="2h"), shop.person()
    happens(asha, ago=1.5), happens(ravi)
    backed_up_at = clock.now()
    shop.wait(hours=1)

    assert restoring.after_restore(backed_up_at) == 1
    assert shop.where(campaign, asha) == ("unknown", "")
    actions.release(campaign, STAFF)
    shop.run()
    assert [request.to for request in sandbox.requests] == [asha.phone]
