"""Puts one person's values into one language of a template."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import unquote, urlsplit

from campaigns.messages.patterns import LINK, MissingValue
from campaigns.messages.versions import Version, tracked_prefix
from campaigns.models import Media, Template
from contacts.models import Contact
from core.refusals import Refusal
from whatsapp import templates
from whatsapp.templates import HEADER, Attachment, Button, Json, Kind, Slot


class TooLong(Refusal):
    """With this person's values, the message is longer than WhatsApp allows."""


@dataclass(frozen=True, slots=True)
class Extras:
    """What a message takes from its campaign, the same for everyone."""

    media: Media | None = None
    media_id: str = ""
    offer_ends_at: datetime | None = None


NO_EXTRAS = Extras()


@dataclass(frozen=True, slots=True)
class Composed:
    """What goes to the provider, and how the person will see it."""

    content: Json  # Empty in a sketch.
    template: Template
    header: str
    text: str
    footer: str
    buttons: tuple[Button, ...]
    media_kind: str = ""
    attachment: Attachment | None = None
    media: Media | None = None  # The stored file, where the header is not a link.
    offer: str = ""
    offer_ends_at: datetime | None = None

    @property
    def words(self) -> str:
        """All that the person reads."""
        labels = (button.label for button in self.buttons)
        return "\n".join([self.offer, self.header, self.text, self.footer, *labels])


def fill(version: Version, contact: Contact, link: str, extras: Extras = NO_EXTRAS) -> Composed:
    template, layout = version.template, version.layout
    values = {
        slot.key: value_of(version, slot, contact, link)
        for slot in layout.slots
        if slot.key in version.patterns or (slot.required and not (slot.is_media and extras.media))
    }
    message = show(version, values, extras)
    check_length(message)
    message.content.update(
        templates.content(
            template.name,
            template.language,
            layout,
            values,
            message.attachment,
            message.offer_ends_at,
        )
    )
    return message


def value_of(version: Version, slot: Slot, contact: Contact, link: str) -> str:
    if (pattern := version.patterns.get(slot.key)) is None:
        raise MissingValue(f"The variable {slot.key} has no value.")
    if slot.key in version.tracked:
        prefix = tracked_prefix()
        return link.removeprefix(prefix) if link.startswith(prefix) else "test"
    # A plain link to a file may be signed, so not a character of it may change.
    encode = slot.kind == Kind.URL or (slot.is_media and bool(pattern.fields))
    render = pattern.url if encode else pattern.text
    if value := render(lambda field: link if field == LINK else contact.value(field)):
        return value
    raise MissingValue(f"The variable {slot.key} is empty for this person.")


def show(version: Version, values: Mapping[str, str], extras: Extras = NO_EXTRAS) -> Composed:
    """The message with these values, by slot key. A variable that has none stays as it is."""
    layout, header = version.layout, version.layout.header_slot

    def filled(text: str, *slots: Slot | None) -> str:
        known = {slot.variable: values[slot.key] for slot in slots if slot and slot.key in values}
        return templates.fill(text, known) if known else text

    def shown(button: Button) -> Button:
        if not button.slot or button.slot.kind == Kind.PAYLOAD:
            return button
        if button.slot.kind == Kind.CODE:
            return Button(button.type, button.label, values.get(button.slot.key, ""))
        return Button(button.type, button.label, filled(button.target, button.slot))

    media_kind = header.kind if header and header.is_media else ""
    attachment = _attachment(values.get(HEADER, ""), extras) if media_kind else None
    return Composed(
        content={},
        template=version.template,
        header=filled(layout.header, header),
        text=filled(layout.body, *layout.body_slots),
        footer=layout.footer,
        buttons=tuple(map(shown, layout.buttons)),
        media_kind=media_kind,
        attachment=attachment,
        media=extras.media if attachment and not attachment.link else None,
        offer=layout.offer,
        offer_ends_at=extras.offer_ends_at if layout.offer_expires else None,
    )


def check_length(message: Composed) -> None:
    limited = bool(message.offer or message.offer_ends_at)
    parts = [
        ("offer's heading", message.offer, templates.MAX_OFFER_HEADING),
        ("header", message.header, templates.MAX_HEADER),
        ("message", message.text, templates.MAX_OFFER_BODY if limited else templates.MAX_BODY),
    ]
    for button in message.buttons:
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


def _attachment(link: str, extras: Extras) -> Attachment | None:
    if link:
        return Attachment(link=link, filename=filename_of(link))
    return Attachment(id=extras.media_id, filename=extras.media.filename) if extras.media else None
