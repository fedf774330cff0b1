"""Reads a template's components into slots, and turns values for them into a message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from whatsapp.values import mapping

Json = dict[str, Any]

VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}", re.ASCII)
HEADER = "header"
MAX_HEADER, MAX_BODY, MAX_FOOTER, MAX_LABEL, MAX_CODE, MAX_URL = 60, 1024, 60, 25, 20, 2000
# A limited-time offer has less room.
MAX_OFFER_HEADING, MAX_OFFER_BODY, MAX_OFFER_CODE = 16, 600, 15
BUTTONS_WITHOUT_VALUES = {"URL", "PHONE_NUMBER", "VOICE_CALL", "REQUEST_CONTACT_INFO"}


class Kind(StrEnum):
    TEXT = "text"
    IMAGE = "image"
    VIDEO = "video"
    DOCUMENT = "document"
    URL = "url"
    CODE = "copy_code"
    PAYLOAD = "quick_reply"


MEDIA = (Kind.IMAGE, Kind.VIDEO, Kind.DOCUMENT)


@dataclass(frozen=True, slots=True)
class Slot:
    """A place for a value. Its key is a body variable, `header` or `button.N`."""

    key: str
    kind: Kind
    variable: str = ""
    example: str = field(default="", compare=False)

    @property
    def required(self) -> bool:
        return self.kind != Kind.PAYLOAD

    @property
    def is_media(self) -> bool:
        return self.kind in MEDIA


@dataclass(frozen=True, slots=True)
class Button:
    type: str
    label: str
    target: str = ""  # The address, phone number or code.
    slot: Slot | None = None


@dataclass(slots=True)
class Layout:
    """All that a person would see. Two are equal if they differ only in Meta's review samples."""

    header: str = ""
    header_slot: Slot | None = None
    body: str = ""
    body_slots: tuple[Slot, ...] = ()
    footer: str = ""
    buttons: tuple[Button, ...] = ()
    offer: str = ""  # The heading of a limited-time offer.
    offer_expires: bool = False
    unsupported: tuple[str, ...] = ()

    @property
    def slots(self) -> list[Slot]:
        slots = [self.header_slot, *self.body_slots, *(button.slot for button in self.buttons)]
        return [slot for slot in slots if slot]


@dataclass(frozen=True, slots=True)
class Attachment:
    """A header's file: the provider's id for it, or a link."""

    id: str = ""
    link: str = ""
    filename: str = ""


def read(components: list[Json]) -> Layout:
    layout = Layout()
    for component in components:
        text = str(component.get("text") or "")
        match kind := str(component.get("type")).upper():
            case "HEADER":
                _read_header(layout, component)
            case "BODY":
                layout.body, layout.body_slots = text, _body_slots(text, component)
            case "FOOTER":
                layout.footer = text
            case "BUTTONS":
                _read_buttons(layout, _objects(component.get("buttons")))
            case "LIMITED_TIME_OFFER":
                offer = mapping(component.get("limited_time_offer"))
                layout.offer = str(offer.get("text") or "")
                layout.offer_expires = bool(offer.get("has_expiration"))
            case _:
                layout.unsupported += (f"a {_in_words(kind)}",)
    return layout


def variables(text: str) -> list[str]:
    """Each variable once: numbered ones in the order of their numbers, as Meta reads them."""
    names = list(dict.fromkeys(VARIABLE.findall(text)))
    return sorted(names, key=int) if all(name.isdigit() for name in names) else names


def fill(text: str, values: Mapping[str, str]) -> str:
    # One pass, so that a value which looks like a variable stays as it is.
    return VARIABLE.sub(lambda match: values.get(match[1], match[0]), text)


def collapse(value: str) -> str:
    """Meta refuses a value with a line break, a tab or a run of spaces."""
    return " ".join(value.split())


def content(
    name: str,
    language: str,
    layout: Layout,
    values: Mapping[str, str],
    attachment: Attachment | None = None,
    offer_ends_at: datetime | None = None,
) -> Json:
    """The message for these values, by slot key. They are already collapsed and encoded."""
    components: list[Json] = []
    if slot := layout.header_slot:
        parameter = _media(slot, attachment) if attachment else _text(slot, values)
        components.append({"type": "header", "parameters": [parameter]})
    if layout.body_slots:
        parameters = [_text(slot, values) for slot in layout.body_slots]
        components.append({"type": "body", "parameters": parameters})
    if layout.offer_expires and offer_ends_at:
        kind, expiry = "limited_time_offer", int(offer_ends_at.timestamp() * 1000)
        parameter = {"type": kind, kind: {"expiration_time_ms": expiry}}
        components.append({"type": kind, "parameters": [parameter]})
    for index, button in enumerate(layout.buttons):
        if (slot := button.slot) and slot.key in values:
            place = {"type": "button", "sub_type": slot.kind.value, "index": str(index)}
            components.append({**place, "parameters": [_button(slot, values)]})
    template: Json = {"name": name, "language": {"code": language}}
    if components:
        template["components"] = components
    return {"type": "template", "template": template}


def _read_header(layout: Layout, component: Json) -> None:
    kind = str(component.get("format") or "text").lower()
    if kind in MEDIA:
        layout.header_slot = Slot(HEADER, Kind(kind))
    elif kind == Kind.TEXT:
        layout.header = str(component.get("text") or "")
        if names := variables(layout.header):
            example = _examples(component, "header_text").get(names[0], "")
            layout.header_slot = Slot(HEADER, Kind.TEXT, names[0], example)
    else:
        layout.unsupported += (f"a {_in_words(kind)} header",)


def _body_slots(text: str, component: Json) -> tuple[Slot, ...]:
    examples = _examples(component, "body_text")
    return tuple(
        Slot(f"body.{name}" if name == HEADER else name, Kind.TEXT, name, examples.get(name, ""))
        for name in variables(text)
    )


def _read_buttons(layout: Layout, buttons: list[Json]) -> None:
    for index, button in enumerate(buttons):
        kind, key, slot = str(button.get("type")).upper(), f"button.{index}", None
        label = str(button.get("text") or "")
        target = str(button.get("url") or button.get("phone_number") or "")
        if kind == "URL" and (names := variables(target)):
            slot = Slot(key, Kind.URL, names[0])
        elif kind == "COPY_CODE":
            slot, label = Slot(key, Kind.CODE), label or "Copy offer code"
        elif kind == "QUICK_REPLY":
            slot = Slot(key, Kind.PAYLOAD)
        elif kind not in BUTTONS_WITHOUT_VALUES:
            layout.unsupported += (f"a button of the kind {kind}",)
        layout.buttons += (Button(kind, label, target, slot),)


def _examples(component: Json, key: str) -> dict[str, str]:
    example = mapping(component.get("example"))
    if named := _objects(example.get(f"{key}_named_params")):
        return {str(item.get("param_name")): str(item.get("example", "")) for item in named}
    listed = example.get(key)
    if listed and isinstance(listed, list) and isinstance(listed[0], list):
        listed = listed[0]
    if not isinstance(listed, list):
        return {}
    return {str(number): str(value) for number, value in enumerate(listed, 1)}


def _text(slot: Slot, values: Mapping[str, str]) -> Json:
    if slot.variable.isdigit():
        return {"type": "text", "text": values[slot.key]}
    return {"type": "text", "parameter_name": slot.variable, "text": values[slot.key]}


def _media(slot: Slot, attachment: Attachment) -> Json:
    source = {"link": attachment.link} if attachment.link else {"id": attachment.id}
    if slot.kind == Kind.DOCUMENT and attachment.filename:
        source["filename"] = attachment.filename
    return {"type": slot.kind.value, slot.kind.value: source}


def _button(slot: Slot, values: Mapping[str, str]) -> Json:
    if slot.kind == Kind.URL:
        return _text(slot, values)
    kind = "coupon_code" if slot.kind == Kind.CODE else "payload"
    return {"type": kind, kind: values[slot.key]}


def _objects(value: object) -> list[Json]:
    return [mapping(item) for item in value] if isinstance(value, list) else []


def _in_words(kind: str) -> str:
    return kind.lower().replace("_", " ")
