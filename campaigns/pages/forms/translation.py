"""Fills in the template form from a template that is to be translated."""

from typing import Any

from campaigns.messages.authoring import opt_out_label
from campaigns.models import Number, Template
from campaigns.pages.forms.template import CARDS
from whatsapp import templates
from whatsapp.templates import SlotKind


def starting_from(template: Template) -> dict[str, Any]:
    layout = templates.read(template.components)
    first = layout.cards[0] if layout.cards else layout
    kind = first.header_slot.kind.value if first.header_slot else SlotKind.TEXT.value
    usual = _from_buttons(first, template.language)
    initial = {
        **usual,
        "name": template.name,
        "language": "",
        "category": template.category,
        "number": Number.in_use.filter(account_id=template.account_id).first(),
        "format": f"{kind}_cards" if layout.cards else kind,
        "header": layout.header,
        "header_example": layout.header_slot.example if layout.header_slot else "",
        "footer": layout.footer,
    }
    for prefix, part in zip(["", *CARDS], layout.parts, strict=False):
        initial[f"{prefix}body"] = part.body
        initial |= {f"{prefix}example:{slot.variable}": slot.example for slot in part.body_slots}
        own = _from_buttons(part, template.language)
        for name, shared in (("link_url", "link_url"), ("reply", "replies")):
            if prefix and own.get(shared) != usual.get(shared):
                initial[prefix + name] = own.get(shared, "").partition("\n")[0]
    if layout.cards:  # A card may have no room for a stop button that it lacks.
        stops = opt_out_label(template.language) in (button.label for button in first.buttons)
        initial |= {"card_count": len(layout.cards), "opt_out": stops}
    return initial


def _from_buttons(part: templates.Layout, language: str) -> dict[str, Any]:
    initial, replies = dict[str, str](), []
    for button in part.buttons:
        if button.type == "URL":
            initial |= {"link_label": button.label, "link_url": button.target}
        elif button.type == "PHONE_NUMBER":
            initial |= {"phone_label": button.label, "phone": button.target}
        elif button.type == "COPY_CODE":
            initial["code"] = "EXAMPLE"
        elif button.type == "QUICK_REPLY" and button.label != opt_out_label(language):
            replies.append(button.label)
    return {**initial, "replies": "\n".join(replies)}
