"""The editor's two choices that each stand for several of a campaign's options."""

from collections.abc import Mapping
from typing import Any

from django.db.models import TextChoices

from campaigns.models import Campaign


class SendMode(TextChoices):
    LIST = "", "Send to a list"
    TRIGGER = "trigger", "Send when something happens"
    ASK = "ask", "Send when they ask"


class Writing(TextChoices):
    """What someone's message brings them."""

    NOTHING = "", "Send nothing more"
    WITHHELD = "withheld", "Send it then, if WhatsApp had withheld it"
    ONLY = "only", "Send it only then, and broadcast nothing"


EXAMPLES = {
    SendMode.LIST: "A sale or a newsletter, now or at a set time.",
    SendMode.TRIGGER: "A welcome, a cart reminder or an order update.",
    SendMode.ASK: "“Reply YES for this week's offers.”",
}
REPLY_OPTIONS = ("send_on_reply", "only_on_reply")
# The options that a kind has to itself, as they are in any other.
OWN_OPTIONS: dict[str, dict[str, Any]] = {
    SendMode.LIST: {"exclude_unlikely": False},
    SendMode.TRIGGER: {
        "on_event": "",
        "on_entry": False,
        "cancel_on": "",
        "delay": None,
        "valid_for": None,
        "repeat_after": None,
    },
    SendMode.ASK: {"reply_words": []},
}


def initial(campaign: Campaign) -> dict[str, str]:
    kind = SendMode.ASK if campaign.reply_words else SendMode.LIST
    writing = Writing.WITHHELD if campaign.send_on_reply else Writing.NOTHING
    if campaign.is_triggered:
        kind = SendMode.TRIGGER
    elif campaign.only_on_reply and not campaign.reply_words:
        writing = Writing.ONLY
    return {"kind": kind.value, "when_they_write": writing.value}


def writings(campaign: Campaign) -> list[tuple[str, str]]:
    """Whether a campaign broadcasts is fixed by its launch."""
    if campaign.is_draft:
        return Writing.choices
    is_only = initial(campaign)["when_they_write"] == Writing.ONLY
    return [choice for choice in Writing.choices if (choice[0] == Writing.ONLY) == is_only]


def out_of_sight(typed: Mapping[str, Any]) -> dict[str, Any]:
    """What was typed for another kind is hidden, so it must neither count nor be an error."""
    others = [options for kind, options in OWN_OPTIONS.items() if kind != typed.get("kind")]
    hidden = {name: blank for options in others for name, blank in options.items()}
    return hidden | {"on_event": "", "repeat_after": None} if typed.get("on_entry") else hidden


def reply_options(kind: str, writing: str) -> dict[str, bool]:
    if kind == SendMode.ASK or (kind == SendMode.LIST and writing == Writing.ONLY):
        return {"only_on_reply": True}
    return {"only_on_reply": False, "send_on_reply": writing == Writing.WITHHELD}
