from datetime import timedelta
from itertools import permutations

import pytest
from django.utils import timezone

from contacts.details import Details, OptIn
from contacts.models import Contact
from contacts.upsert import upsert
from deliveries.housekeeping import erasure, upgrading
from deliveries.models import Attempt, Move, SetAside
from optouts import ledger
from optouts.ledger import aliases, proof
from optouts.models import ConsentEvent, Source
from tests.fixtures.shop import STAFF

OLD, NEW, THIRD = "+919000000001", "+919000000002", "+919000000003"


@pytest.fixture(autouse=True)
def no_cap_and_nothing_set_aside(shop):
    shop.policy(cap_hours=0, cap_per_week=0)
    yield
    assert not SetAside.objects.exists()


def change(shop, old=OLD, new=NEW, **options):
    """The webhooks that tell of it, not yet heard."""
    shop.wait(seconds=5)
    shop.sandbox.person(old).change_number(new, **options)
    webhooks = shop.sandbox.take_webhooks()
    shop.wait(seconds=5)
    return webhooks


def hear(shop, *bodies):
    for webhooks in bodies:
        shop.hear(webhooks)
        shop.run()


def next_campaign_reaches(shop):
    before = len(shop.sandbox.requests)
    shop.launch()
    shop.run()
    return sorted(request.to for request in shop.sandbox.requests[before:])


def import_row(phone, at=None):
    row = Details(phone, tags=["customers"], opt_in=OptIn("checkout", "Send me offers", at))
    upsert([row], source=Source.IMPORT, actor=STAFF)


@pytest.mark.parametrize("dialect", [{}, {"provider": "kapso"}])
def test_the_contact_its_consent_and_its_retry_move(shop, sandbox, dialect):
    number = sandbox.add_number(**dialect)
    asha = shop.person(phone=OLD)
    sandbox.withhold(OLD)
    sale = shop.launch(number=sandbox.connect(number))
    shop.run()
    shop.wait(seconds=5)
    sandbox.person(OLD, number).change_number(NEW)
    shop.run()
    shop.later(hours=25)

    assert shop.where(sale, asha) == ("delivered", "")
    assert [request.to for request in sandbox.requests] == [OLD, NEW]
    agreed = proof.of(NEW).agreed
    assert (agreed.origin, agreed.wording, agreed.dated) == ("checkout", "Send me offers", False)
    assert not ledger.standing(OLD).opted_in


def test_only_an_opt_in_dated_after_the_move_revives_the_old_phone(shop):
    shop.person(phone=OLD)
    hear(shop, change(shop))
    import_row(OLD)
    import_row(OLD, timezone.now() - timedelta(days=30))
    assert next_campaign_reaches(shop) == [NEW]
    assert Contact.objects.get(phone=OLD).deliveries.get().reason == "number_changed"
    assert not proof.of(OLD).standing.opted_in

    import_row(OLD, timezone.now())
    assert next_campaign_reaches(shop) == [OLD, NEW]


def test_with_no_new_phone_nothing_goes_until_whatsapp_names_it(shop, sandbox, admin_client):
    asha = shop.person(phone=OLD)
    assert next_campaign_reaches(shop) == [OLD]
    hear(shop, change(shop, hide_phone=True))
    assert next_campaign_reaches(shop) == []
    assert asha.deliveries.latest("pk").reason == "number_changed"
    page = admin_client.get("/admin/support/person/", {"q": OLD})
    assert "had changed number" in page.text

    sandbox.person(NEW).write("hello")
    shop.run()
    assert next_campaign_reaches(shop) == [NEW]


def test_a_stop_under_the_new_user_id_holds_at_the_new_phone(shop, sandbox):
    shop.person(phone=OLD)
    next_campaign_reaches(shop)
    hear(shop, change(shop, hide_phone=True))
    sandbox.person(NEW).write("STOP", hide_phone=True)
    sandbox.person(NEW).write("hello")
    shop.run()
    assert Contact.objects.get().phone == NEW
    assert next_campaign_reaches(shop) == []


@pytest.mark.parametrize("hide_phone", [False, True])
def test_statuses_that_come_after_the_move_do_not_undo_it(shop, sandbox, hide_phone):
    shop.person(phone=OLD)
    shop.launch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shop, "hear", lambda: None)
        shop.run()
    late = sandbox.take_webhooks()
    hear(shop, change(shop, hide_phone=hide_phone), late)
    assert next_campaign_reaches(shop) == ([] if hide_phone else [NEW])


@pytest.mark.parametrize("order", list(permutations(range(2))))
@pytest.mark.parametrize("last", [THIRD, OLD], ids=["onward", "back again"])
def test_two_moves_end_alike_in_any_order_and_when_repeated(shop, order, last):
    asha = shop.person(phone=OLD)
    both = [change(shop), change(shop, NEW, last)]
    hear(shop, *(both[index] for index in order))
    events = ConsentEvent.objects.count()
    hear(shop, *both)
    assert (Contact.objects.get(), ConsentEvent.objects.count()) == (asha, events)
    assert next_campaign_reaches(shop) == [last]


def test_two_contacts_become_one(shop):
    asha = shop.person(phone=OLD, name="", fields={"city": "Pune"})
    shop.person(phone=NEW, name="Asha Rao", fields={"size": "M"}, tag="vip", no_consent=True)
    hear(shop, change(shop))
    one = Contact.objects.get()
    assert (one, one.name, one.fields) == (asha, "Asha Rao", {"city": "Pune", "size": "M"})
    assert [tag.name for tag in one.tags.all()] == ["customers", "vip"]
    assert next_campaign_reaches(shop) == [NEW]


@pytest.mark.parametrize("withheld", [[OLD], [NEW], [OLD, NEW]])
def test_a_merged_person_gets_a_campaign_once_and_its_totals_hold(shop, sandbox, withheld):
    asha = shop.person(phone=OLD)
    shop.person(phone=NEW)
    sandbox.withhold(*withheld)
    sale = shop.launch()
    shop.run()
    hear(shop, change(shop))
    shop.later(hours=25)
    assert shop.outcomes(sale) == {"delivered": 1, "withheld": 1}
    assert shop.where(sale, asha) == ("delivered", "")
    assert len(sandbox.requests) == 1 + len(withheld)


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("phone", [OLD, NEW])
def test_an_opt_out_on_either_number_wins(shop, phone, when):
    shop.person(phone=OLD)
    shop.person(phone=NEW)
    if when == "after":
        hear(shop, change(shop))
    ledger.opt_out(phone, scope="all", source=Source.API)
    if when == "before":
        hear(shop, change(shop))
    assert next_campaign_reaches(shop) == []


def test_an_opt_out_for_their_first_number_reaches_their_third(shop):
    shop.person(phone=OLD)
    hear(shop, change(shop), change(shop, NEW, THIRD))
    ledger.opt_out(OLD, scope="all", source=Source.API)
    assert next_campaign_reaches(shop) == []


def test_a_late_stop_follows_them_and_is_not_confirmed_to_the_old_phone(shop, sandbox):
    shop.person(phone=OLD)
    sandbox.person(OLD).write("STOP")
    late = sandbox.take_webhooks()
    hear(shop, change(shop), late)
    assert next_campaign_reaches(shop) == []
    assert sandbox.requests == []


def test_a_possible_opt_out_still_holds_marketing_after_the_move(shop, sandbox):
    shop.person(phone=OLD)
    sandbox.person(OLD).write("Is your shop near the bus stop?")
    shop.run()
    hear(shop, change(shop))
    assert next_campaign_reaches(shop) == []


def test_the_old_numbers_next_owner_is_someone_else(shop, sandbox):
    shop.person(phone=OLD)
    aliases.link([("IN.1", OLD), ("IN.1", NEW)])
    hear(shop, change(shop))
    sandbox.person(OLD).write("STOP")
    shop.run()
    assert next_campaign_reaches(shop) == [NEW]


def test_erasing_them_erases_the_number_that_they_left(shop):
    shop.person(phone=OLD)
    shop.person(phone=NEW)
    next_campaign_reaches(shop)
    hear(shop, change(shop))
    erasure.erase(NEW, STAFF)
    assert not ConsentEvent.objects.exclude(address="").exists()
    assert not Attempt.objects.exclude(address="", message_id="").exists()


def test_an_upgrade_follows_a_move_that_was_only_stored(shop):
    shop.person(phone=OLD)
    aliases.link([("IN.1", OLD), ("IN.2", "IN.1"), ("IN.2", NEW)])
    Move.objects.create(old=OLD, new=NEW, at=timezone.now())
    upgrading.catch_up()
    assert next_campaign_reaches(shop) == [NEW]
