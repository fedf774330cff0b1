"""Puts one person's values into one language of a template."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import quote, unquote, urlsplit

from campaigns.messages.patterns import LINK, MissingValue
from campaigns.messages.versions import Version, tracked_prefix
from campaigns.models import Media, Template
from contacts.models import Contact
from core.refusals import Refusal
from whatsapp import templates
from whatsapp.templates import Button, Layout, MediaRef, Slot, SlotKind
from whatsapp.values import Json


class TooLong(Refusal):
    """With this person's values, the message is longer than WhatsApp allows."""


@dataclass(frozen=True, slots=True)
class Extras:
    """What a message takes from its campaign, the same for everyone."""

    files: Mapping[str, Media] = field(default_factory=dict)  # By slot key, as are their ids.
    media_ids: Mapping[str, str] = field(default_factory=dict)
    offer_ends_at: datetime | None = None


NO_EXTRAS = Extras()


@dataclass(frozen=True, slots=True)
class MapPin:
    coordinates: str
    name: str
    address: str


@dataclass(frozen=True, slots=True)
class Composed:
    """What goes to the provider, and how the person will see it. A card is one too."""

    content: Json  # Empty in a sketch.
    template: Template
    header: str
    text: str
    footer: str
    buttons: tuple[Button, ...]
    media_slot: Slot | None = None
    attachment: MediaRef | None = None
    media: Media | None = None  # The stored file, where the header is not a link.
    place: MapPin | None = None
    offer: str = ""
    offer_ends_at: datetime | None = None
    cards: tuple["Composed", ...] = ()

    @property
    def attachments(self) -> dict[str, MediaRef]:
        parts = (self, *self.cards)
        return {p.media_slot.key: p.attachment for p in parts if p.media_slot and p.attachment}

    @property
    def words(self) -> str:
        """All that the person reads."""
        labels = (button.label for button in self.buttons)
        cards = (card.words for card in self.cards)
        return "\n".join([self.offer, self.header, self.text, self.footer, *labels, *cards])


def fill(version: Version, contact: Contact, link: str, extras: Extras = NO_EXTRAS) -> Composed:
    template, layout = version.template, version.layout
    values = {
        slot.key: value_of(version, slot, contact, link)
        for slot in layout.slots
        if slot.key in version.patterns
        or (slot.required and not (slot.is_media and slot.key in extras.files))
    }
    message = show(version, values, extras)
    check_length(message)
    message.content.update(
        templates.content(
            template.name,
            template.language,
            layout,
            values,
            message.attachments,
            message.offer_ends_at,
        )
    )
    return message


def value_of(version: Version, slot: Slot, contact: Contact, link: str) -> str:
    if (pattern := version.patterns.get(slot.key)) is None:
        raise MissingValue(f"The variable {slot.key} has no value.")
    if slot.key in version.tracked:
        prefix = tracked_prefix()
        token = link.removeprefix(prefix) if link.startswith(prefix) else "test"
        own = version.destinations.get(slot.key)
        return f"{token}?to={quote(own)}" if own else token
    # A plain link to a file may be signed, so not a character of it may change.
    encode = slot.kind == SlotKind.URL or (slot.is_media and bool(pattern.fields))
    render = pattern.url if encode else pattern.text
    if value := render(lambda field: link if field == LINK else contact.value(field)):
        if slot.kind == SlotKind.LOCATION and not templates.coordinates(value):
            raise MissingValue(f"“{value[:60]}” is not a latitude and a longitude.")
        return value
    raise MissingValue(f"The variable {slot.key} is empty for this person.")


def show(version: Version, values: Mapping[str, str], extras: Extras = NO_EXTRAS) -> Composed:
    """The message with these values, by slot key. A variable that has none stays as it is."""
    return _show(version.template, version.layout, values, extras)


def _show(
    template: Template, layout: Layout, values: Mapping[str, str], extras: Extras
) -> Composed:
    header = layout.header_slot

    def filled(text: str, *slots: Slot | None) -> str:
        known = {slot.variable: values[slot.key] for slot in slots if slot and slot.key in values}
        return templates.fill(text, known) if known else text

    def shown(button: Button) -> Button:
        if not button.slot or button.slot.kind == SlotKind.PAYLOAD:
            return button
        if button.slot.kind == SlotKind.CODE:
            return Button(button.type, button.label, values.get(button.slot.key, ""))
        return Button(button.type, button.label, filled(button.target, button.slot))

    media_slot = header if header and header.is_media else None
    attachment, media = _attachment(media_slot.key, values, extras) if media_slot else (None, None)
    place = None
    if header and header.kind == SlotKind.LOCATION:
        place = MapPin(*(values.get(slot.key, "") for slot in (header, *layout.place_slots)))
    return Composed(
        content={},
        template=template,
        header=filled(layout.header, header),
        text=filled(layout.body, *layout.body_slots),
        footer=layout.footer,
        buttons=tuple(map(shown, layout.buttons)),
        media_slot=media_slot,
        attachment=attachment,
        media=media,
        place=place,
        offer=layout.offer,
        offer_ends_at=extras.offer_ends_at if layout.offer_expires else None,
        cards=tuple(_show(template, card, values, extras) for card in layout.cards),
    )


def check_length(message: Composed) -> None:
    limited = bool(message.offer or message.offer_ends_at)
    parts = [
        ("offer's heading", message.offer, templates.MAX_OFFER_HEADING),
        ("header", message.header, templates.MAX_HEADER),
        ("message", message.text, templates.MAX_OFFER_BODY if limited else templates.MAX_BODY),
    ]
    buttons = list(message.buttons)
    for number, card in enumerate(message.cards, 1):
        parts.append((f"text of card {number}", card.text, templates.MAX_CARD_BODY))
        buttons += card.buttons
    for button in buttons:
        if button.type == "COPY_CODE":
            longest = templates.MAX_OFFER_CODE if limited else templates.MAX_CODE
            parts.append(("offer code", button.target, longest))
        elif button.type == "URL":
            parts.append(("button's address", button.target, templates.MAX_URL))
    for name, text, limit in parts:
        if len(text) > limit:
            allowed = f"{limit:,} in a limited-time offer" if limited else f"{limit:,}"
            raise TooLong(
                f"The {name} comes to {len(text):,} characters, and WhatsApp allows {allowed}."
            )


def filename_of(link: str) -> str:
    try:
        return unquote(urlsplit(link).path.rpartition("/")[2])
    except ValueError:
        return ""


def _attachment(
    key: str, values: Mapping[str, str], extras: Extras
) -> tuple[MediaRef | None, Media | None]:
    if link := values.get(key):
        return MediaRef(link=link, filename=filename_of(link)), None
    if file := extras.files.get(key):
        return MediaRef(id=extras.media_ids.get(key, ""), filename=file.filename), file
    return None, None
