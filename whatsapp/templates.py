"""Reads a template's components into slots, and turns values for them into a message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from whatsapp.values import Json, mapping

VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}", re.ASCII)
# Each has a decimal point, so that 18,52 is never read as a place at 18 north and 52 east.
COORDINATES = re.compile(r"\(?\+?(-?\d{1,2}\.\d+) ?[,; ] ?\+?(-?\d{1,3}\.\d+)\)?", re.ASCII)
HEADER, PLACE_NAME, PLACE_ADDRESS = "header", "header.name", "header.address"
MAX_HEADER, MAX_BODY, MAX_FOOTER, MAX_LABEL, MAX_CODE, MAX_URL = 60, 1024, 60, 25, 20, 2000
# A limited-time offer has less room.
MAX_OFFER_HEADING, MAX_OFFER_BODY, MAX_OFFER_CODE = 16, 600, 15
CARD_COUNTS, MAX_CARD_BODY, MAX_CARD_BUTTONS = range(2, 11), 160, 2
BUTTONS_WITHOUT_VALUES = {"URL", "PHONE_NUMBER", "VOICE_CALL", "REQUEST_CONTACT_INFO"}


class SlotKind(StrEnum):
    TEXT = "text"
    IMAGE = "image"
    VIDEO = "video"
    DOCUMENT = "document"
    LOCATION = "location"
    PLACE = "place"  # A location's name or address.
    URL = "url"
    CODE = "copy_code"
    PAYLOAD = "quick_reply"


MEDIA = (SlotKind.IMAGE, SlotKind.VIDEO, SlotKind.DOCUMENT)


@dataclass(frozen=True, slots=True)
class Slot:
    """A place for a value. Its key is a body variable, `header` or `button.N`.

    A location also has `header.name` and `header.address`, and a card's keys start with `card.N.`.
    """

    key: str
    kind: SlotKind
    variable: str = ""
    example: str = field(default="", compare=False)

    @property
    def required(self) -> bool:
        return self.kind not in (SlotKind.PAYLOAD, SlotKind.PLACE)

    @property
    def is_media(self) -> bool:
        return self.kind in MEDIA

    @property
    def card(self) -> int | None:
        """The card that it is on, counted from 1 as people do."""
        return int(self.key.split(".")[1]) + 1 if self.key.startswith("card.") else None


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
    place_slots: tuple[Slot, ...] = ()
    body: str = ""
    body_slots: tuple[Slot, ...] = ()
    footer: str = ""
    buttons: tuple[Button, ...] = ()
    offer: str = ""  # The heading of a limited-time offer.
    offer_expires: bool = False
    cards: tuple["Layout", ...] = ()
    unsupported: tuple[str, ...] = ()

    @property
    def parts(self) -> tuple["Layout", ...]:
        """The message, and then each of its cards."""
        return (self, *self.cards)

    @property
    def every_button(self) -> list[Button]:
        return [button for part in self.parts for button in part.buttons]

    @property
    def slots(self) -> list[Slot]:
        own = [self.header_slot, *self.place_slots, *self.body_slots]
        own += [button.slot for button in self.buttons]
        return [*filter(None, own), *(slot for card in self.cards for slot in card.slots)]


@dataclass(frozen=True, slots=True)
class MediaRef:
    """A header's file: the provider's id for it, or a link."""

    id: str = ""
    link: str = ""
    filename: str = ""


def read(components: list[Json], prefix: str = "") -> Layout:
    """`prefix` starts each key, on a card."""
    layout = Layout()
    for component in components:
        text = str(component.get("text") or "")
        match kind := str(component.get("type")).upper():
            case "HEADER":
                _read_header(layout, component, prefix)
            case "BODY":
                layout.body, layout.body_slots = text, _body_slots(text, component, prefix)
            case "FOOTER":
                layout.footer = text
            case "BUTTONS":
                _read_buttons(layout, _objects(component.get("buttons")), prefix)
            case "CAROUSEL" if not prefix:
                _read_cards(layout, _objects(component.get("cards")))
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


def coordinates(text: str) -> tuple[str, str] | None:
    """A latitude and a longitude as a map's app copies them, such as `18.5204, 73.8567`."""
    found = COORDINATES.fullmatch(collapse(text).replace("\N{MINUS SIGN}", "-"))
    if found and abs(float(found[1])) <= 90 and abs(float(found[2])) <= 180:
        return found[1], found[2]
    return None


def content(
    name: str,
    language: str,
    layout: Layout,
    values: Mapping[str, str],
    attachments: Mapping[str, MediaRef],
    offer_ends_at: datetime | None = None,
) -> Json:
    """The message for these values, by slot key. They are already collapsed and encoded."""
    template: Json = {"name": name, "language": {"code": language}}
    if components := _components(layout, values, attachments, offer_ends_at):
        template["components"] = components
    return {"type": "template", "template": template}


def _components(
    layout: Layout,
    values: Mapping[str, str],
    attachments: Mapping[str, MediaRef],
    offer_ends_at: datetime | None = None,
) -> list[Json]:
    components: list[Json] = []
    if slot := layout.header_slot:
        parameter = _header(slot, values, attachments)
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
    if layout.cards:
        cards = [
            {"card_index": index, "components": _components(card, values, attachments)}
            for index, card in enumerate(layout.cards)
        ]
        components.append({"type": "carousel", "cards": cards})
    return components


def _read_header(layout: Layout, component: Json, prefix: str) -> None:
    kind = str(component.get("format") or "text").lower()
    if kind in MEDIA:
        layout.header_slot = Slot(prefix + HEADER, SlotKind(kind))
    elif kind == SlotKind.LOCATION and not prefix:
        layout.header_slot = Slot(HEADER, SlotKind.LOCATION, example="18.5204, 73.8567")
        layout.place_slots = (Slot(PLACE_NAME, SlotKind.PLACE), Slot(PLACE_ADDRESS, SlotKind.PLACE))
    elif kind == SlotKind.TEXT and not prefix:
        layout.header = str(component.get("text") or "")
        if names := variables(layout.header):
            example = _examples(component, "header_text").get(names[0], "")
            layout.header_slot = Slot(HEADER, SlotKind.TEXT, names[0], example)
    else:
        layout.unsupported += (f"a {_in_words(kind)} header",)


def _read_cards(layout: Layout, cards: list[Json]) -> None:
    layout.cards = tuple(
        read(_objects(card.get("components")), f"card.{index}.") for index, card in enumerate(cards)
    )
    found = [part for card in layout.cards for part in card.unsupported]
    layout.unsupported += tuple(dict.fromkeys(found)) if cards else ("a carousel with no cards",)


def _body_slots(text: str, component: Json, prefix: str) -> tuple[Slot, ...]:
    examples = _examples(component, "body_text")
    keys = {name: f"body.{name}" if name == HEADER else name for name in variables(text)}
    return tuple(
        Slot(prefix + key, SlotKind.TEXT, name, examples.get(name, ""))
        for name, key in keys.items()
    )


def _read_buttons(layout: Layout, buttons: list[Json], prefix: str) -> None:
    for index, button in enumerate(buttons):
        kind, key, slot = str(button.get("type")).upper(), f"{prefix}button.{index}", None
        label = str(button.get("text") or "")
        target = str(button.get("url") or button.get("phone_number") or "")
        if kind == "URL" and (names := variables(target)):
            slot = Slot(key, SlotKind.URL, names[0])
        elif kind == "COPY_CODE":
            slot, label = Slot(key, SlotKind.CODE), label or "Copy offer code"
        elif kind == "QUICK_REPLY":
            slot = Slot(key, SlotKind.PAYLOAD)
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


def _header(slot: Slot, values: Mapping[str, str], attachments: Mapping[str, MediaRef]) -> Json:
    if slot.is_media:
        return _media(slot, attachments[slot.key])
    return _location(values) if slot.kind == SlotKind.LOCATION else _text(slot, values)


def _location(values: Mapping[str, str]) -> Json:
    latitude, longitude = coordinates(values[HEADER]) or ("", "")
    place = {"latitude": latitude, "longitude": longitude}
    place |= {"name": values.get(PLACE_NAME, ""), "address": values.get(PLACE_ADDRESS, "")}
    return {"type": "location", "location": {key: text for key, text in place.items() if text}}


def _media(slot: Slot, attachment: MediaRef) -> Json:
    source = {"link": attachment.link} if attachment.link else {"id": attachment.id}
    if slot.kind == SlotKind.DOCUMENT and attachment.filename:
        source["filename"] = attachment.filename
    return {"type": slot.kind.value, slot.kind.value: source}


def _button(slot: Slot, values: Mapping[str, str]) -> Json:
    if slot.kind == SlotKind.URL:
        return _text(slot, values)
    kind = "coupon_code" if slot.kind == SlotKind.CODE else "payload"
    return {"type": kind, kind: values[slot.key]}


def _objects(value: object) -> list[Json]:
    return [mapping(item) for item in value] if isinstance(value, list) else []


def _in_words(kind: str) -> str:
    return kind.lower().replace("_", " ")
