"""The editor starts from what the marketer wants, and each kind keeps only its own options."""

from datetime import timedelta

import pytest
from django.urls import reverse

from campaigns import states
from campaigns.models import Campaign, Template
from tests.factories.campaigns import EventFactory
from tests.fixtures.guard import hidden_inputs

NEW, EDIT = reverse("campaigns:new"), reverse("campaigns:edit", args=["sale"])
TRIGGER, PREVIEW = reverse("campaigns:trigger"), reverse("campaigns:preview")
# As after trying each kind in turn.
EVERYTHING = {"on_event": "Cart abandoned", "delay": "1h", "reply_words": "YES"}


@pytest.fixture
def marketer(as_role):
    return as_role("Marketer")


@pytest.fixture
def typed(number):
    template = Template.objects.get(name="weekend_sale")
    return {
        **{"name": "Sale", "audience": "everyone", "number": number.pk, "template": template.pk},
        **{"max_retries": 2, "value:1": "{first_name}", "value:2": "{event.item}"},
    }


def as_shown(client):
    page = client.get(EDIT)
    fields = [*page.context["form"], *page.context["values"]]
    return hidden_inputs(page) | {
        f.name: f.value() for f in fields if not f.field.disabled and f.value()
    }


@pytest.mark.parametrize(
    ("chosen", "stored"),
    [
        ({}, {}),
        ({"delay": "soon", "on_event": "?"}, {}),
        ({"when_they_write": "withheld"}, {"send_on_reply": True}),
        ({"when_they_write": "only"}, {"only_on_reply": True}),
        ({"kind": "ask"}, {"only_on_reply": True, "reply_words": ["YES"]}),
        (
            {"kind": "trigger", "when_they_write": "only"},
            {"on_event": "cart_abandoned", "delay": timedelta(hours=1)},
        ),
        ({"kind": "trigger", "on_entry": "on"}, {"on_entry": True, "delay": timedelta(hours=1)}),
    ],
)
def test_only_what_is_in_sight_is_saved_and_it_survives_another_save(
    marketer, typed, chosen, stored
):
    names = ["on_event", "on_entry", "delay", "reply_words", "send_on_reply", "only_on_reply"]

    marketer.post(NEW, typed | EVERYTHING | chosen)
    saved = Campaign.objects.values().get()
    assert marketer.post(EDIT, as_shown(marketer)).status_code == 302

    assert {name: saved[name] for name in names if saved[name]} == stored
    assert Campaign.objects.values().get() == saved


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "Give the name of the event"),
        ({"on_event": "cart?"}, "will not do as a name"),
        ({"on_event": "cart", "delay": "30"}, "not a length of time"),
        ({"on_event": "cart", "cancel_on": "Cart"}, "cannot also cancel it"),
    ],
)
def test_a_trigger_that_cannot_work_is_refused(marketer, typed, fields, cause):
    assert cause in marketer.post(NEW, typed | {"kind": "trigger"} | fields).text
    assert not Campaign.objects.exists()


@pytest.mark.parametrize(
    ("options", "offered"),
    [
        ({}, ["", "withheld"]),
        ({"only_on_reply": True}, ["only"]),
        ({"reply_words": ["YES"], "send_on_reply": True}, ["", "withheld"]),
    ],
)
def test_whether_it_broadcasts_is_fixed_by_the_launch(marketer, draft, options, offered):
    sale = states.launch(draft(**options), "tests")
    choices = marketer.get(EDIT).context["form"].fields["when_they_write"].choices

    saved = marketer.post(EDIT, as_shown(marketer) | {"kind": "trigger", "on_event": "cart"})

    assert [value for value, _ in choices] == offered
    assert saved.status_code == 302
    assert Campaign.objects.values_list("only_on_reply", "on_event").get() == (
        sale.only_on_reply,
        "",
    )


def test_a_stale_editor_keeps_another_tabs_exclusion(marketer, draft, asha):
    draft(tag=None, everyone=True)
    stale = as_shown(marketer)
    marketer.post(EDIT, as_shown(marketer) | {"exclude_tags": asha.tags.get().pk})

    page = marketer.post(EDIT, stale | {"name": "Other"})

    assert "“Leave out people with any of these tags” is now vip" in page.text
    assert Campaign.objects.get().exclude_tags == [asha.tags.get()]


def test_a_misspelt_event_is_pointed_out(marketer, typed):
    EventFactory(name="cart_abandoned")
    panel = marketer.post(TRIGGER, typed | {"kind": "trigger", "on_event": "cart_abandonned"})
    assert "Did you mean cart_abandoned?" in panel.text
