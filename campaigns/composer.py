"""Fills in a campaign's message for one person. The preview and the sender both use it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import unquote, urlsplit

from django.utils import timezone

from campaigns import languages
from campaigns.models import Campaign, Media, Template, Upload
from campaigns.patterns import LINK, MissingValue
from campaigns.versions import Version, is_tracked, tracked_prefix, versions_of
from contacts.models import Contact
from optouts.common.refusals import Refusal
from whatsapp import templates
from whatsapp.templates import HEADER, Attachment, Button, Json, Kind, Slot

__all__ = ["Composed", "Composer", "MissingValue", "TooLong", "compose_template"]


class TooLong(Refusal):
    """With this person's values, the message is longer than WhatsApp allows."""


@dataclass(frozen=True, slots=True)
class Composed:
    """What goes to the provider, and how the person will see it."""

    content: Json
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


class Composer:
    """Build one for each batch: it reads the template's status and category as they are now."""

    def __init__(self, campaign: Campaign) -> None:
        now = timezone.now()
        self.campaign = campaign
        self.versions = versions_of(campaign)
        self.marketing = any(version.template.is_marketing for version in self.versions)
        self.uses_link = any(version.uses_link for version in self.versions)
        self.upload = _upload(campaign)
        self.hold = template_hold(self.versions) or self._media_hold(now)
        self._offer_ends_at = campaign.offer_end(now)
        self._by_language = {version.template.language: version for version in self.versions}
        self._chosen: dict[tuple[str, str], Version] = {}

    def version_for(self, contact: Contact) -> Version:
        key = contact.language, contact.country
        if key not in self._chosen:
            self._chosen[key] = self._by_language[languages.choose(list(self._by_language), *key)]
        return self._chosen[key]

    def compose(self, contact: Contact, link: str = "") -> Composed:
        """With no tracked `link`, as in a test, the text gets the campaign's own address."""
        link = link or self.campaign.link_url
        return _compose(self.version_for(contact), contact, link, self.upload, self._offer_ends_at)

    def _media_hold(self, now: datetime) -> str:
        upload = self.upload
        if not self.campaign.media_id or (upload and upload.is_usable(now)):
            return ""
        if upload and upload.error:
            return (
                f"The header's file could not be uploaded: {upload.error} We keep trying. If that"
                " does not help, pause the campaign and choose another file."
            )
        return "The header's file is being uploaded. Sending starts by itself once that is done."


def template_hold(versions: list[Version]) -> str:
    """Why this wording cannot go now, and what to do. Empty if it can."""
    for position, version in enumerate(versions):
        template = version.template
        if template.category == Template.Category.AUTHENTICATION:
            return (
                f"{template} is an authentication template, and those are not for campaigns."
                " Duplicate the campaign with another template."
            )
        if not template.is_approved:
            way_out = (
                "To go on without that language, pause the campaign, edit it and choose"
                " “Use the template as it is now”."
                if position
                else "Otherwise, duplicate the campaign with another template."
            )
            return (
                f"The template {template} cannot be sent: {template.standing} It can go once Meta"
                f" approves it. {way_out}"
            )
        if version.was_edited:
            return (
                f"The template {template} was edited at Meta after the launch, so people would get"
                " other wording than you checked. With the campaign paused, edit it, read the new"
                " wording and choose “Use the template as it is now”; or cancel it."
            )
        if not template.confirmed:
            return (
                f"Meta reported a change to the template {template}. Sending goes on once we have"
                " read it again. If that takes long, the number's page says why."
            )
    return ""


def compose_template(template: Template, params: Mapping[str, str], contact: Contact) -> Composed:
    """One template for one person, outside any campaign. A media header takes a link."""
    version = Version.of(template, params)
    if unsupported := version.layout.unsupported:
        raise Refusal(f"{template} has {unsupported[0]}, which Reprise cannot send.")
    if version.layout.offer_expires:
        raise Refusal(f"{template} is a limited-time offer, which only a campaign can send.")
    message = _compose(version, contact, "", None, None)
    if message.attachment and not message.attachment.link.startswith("https://"):
        raise Refusal("The header needs a link that starts with https://.")
    return message


def sketch(
    version: Version,
    contact: Contact | None = None,
    campaign: Campaign | None = None,
    examples: bool = False,
) -> Composed:
    """For looking at, never for sending: what cannot be filled in stays as `{{variable}}`."""
    values = {}
    for slot in version.layout.slots:
        if examples and slot.example:
            values[slot.key] = slot.example
        elif contact:
            try:
                link = campaign.link_url if campaign else ""
                values[slot.key] = _value(version, slot, contact, link)
            except MissingValue:
                continue
    media = campaign.media if campaign else None
    ends_at = campaign.offer_end(timezone.now()) if campaign else None
    return _show(version, values, {}, _attachment(version, values, media, ""), media, ends_at)


def shortest(version: Version) -> Composed:
    """The least that anyone could get: the marketer's own text, with every field left empty."""
    values = {
        slot.key: pattern.fixed_text if (pattern := version.patterns.get(slot.key)) else ""
        for slot in version.layout.slots
    }
    return _show(version, values, {}, None, None, None)


def _upload(campaign: Campaign) -> Upload | None:
    if not campaign.media_id:
        return None
    uploads = Upload.objects.select_related("media").defer("media__data")
    return uploads.filter(media=campaign.media_id, number=campaign.number_id).first()


def _compose(
    version: Version,
    contact: Contact,
    link: str,
    upload: Upload | None,
    offer_ends_at: datetime | None,
) -> Composed:
    template, layout = version.template, version.layout
    values = {
        slot.key: _value(version, slot, contact, link)
        for slot in layout.slots
        if slot.key in version.patterns or (slot.required and not (slot.is_media and upload))
    }
    media, media_id = (upload.media, upload.meta_id) if upload else (None, "")
    attachment = _attachment(version, values, media, media_id)
    content = templates.content(
        template.name, template.language, layout, values, attachment, offer_ends_at
    )
    message = _show(version, values, content, attachment, media, offer_ends_at)
    check_length(message)
    return message


def _value(version: Version, slot: Slot, contact: Contact, link: str) -> str:
    if (pattern := version.patterns.get(slot.key)) is None:
        raise MissingValue(f"The variable {slot.key} has no value.")
    if slot.kind == Kind.URL and _is_tracked_slot(version, slot):
        link = link.removeprefix(tracked_prefix()) if link.startswith(tracked_prefix()) else "test"
    fill: Callable[[Callable[[str], str]], str] = (
        pattern.url if slot.kind == Kind.URL or slot.is_media else pattern.text
    )
    if slot.is_media and not pattern.fields:
        fill = pattern.text  # A plain link may be signed, so not a character of it may change.
    if value := fill(lambda field: link if field == LINK else contact.value(field)):
        return value
    raise MissingValue(f"The variable {slot.key} is empty for this person.")


def _is_tracked_slot(version: Version, slot: Slot) -> bool:
    return any(button.slot is slot and is_tracked(button) for button in version.layout.buttons)


def _attachment(
    version: Version, values: Mapping[str, str], media: Media | None, media_id: str
) -> Attachment | None:
    slot = version.layout.header_slot
    if not (slot and slot.is_media):
        return None
    if link := values.get(HEADER):
        return Attachment(link=link, filename=filename_of(link))
    return Attachment(id=media_id, filename=media.filename) if media else None


def filename_of(link: str) -> str:
    try:
        return unquote(urlsplit(link).path.rpartition("/")[2])
    except ValueError:
        return ""


def _show(
    version: Version,
    values: Mapping[str, str],
    content: Json,
    attachment: Attachment | None,
    media: Media | None,
    offer_ends_at: datetime | None,
) -> Composed:
    layout, header_slot = version.layout, version.layout.header_slot

    def filled(text: str, *slots: Slot | None) -> str:
        return templates.fill(
            text, {s.variable: values[s.key] for s in slots if s and s.key in values}
        )

    def shown(button: Button) -> Button:
        if not button.slot or button.slot.kind == Kind.PAYLOAD:
            return button
        if button.slot.kind == Kind.CODE:
            return Button(button.type, button.label, values.get(button.slot.key, ""))
        return Button(button.type, button.label, filled(button.target, button.slot))

    return Composed(
        content=content,
        template=version.template,
        header=layout.header and filled(layout.header, header_slot),
        text=filled(layout.body, *layout.body_slots),
        footer=layout.footer,
        buttons=tuple(map(shown, layout.buttons)),
        media_kind=header_slot.kind if header_slot and header_slot.is_media else "",
        attachment=attachment,
        media=media if attachment and not attachment.link else None,
        offer=layout.offer,
        offer_ends_at=offer_ends_at if layout.offer_expires else None,
    )


def check_length(message: Composed) -> None:
    parts = [
        ("header", message.header, templates.MAX_HEADER),
        ("message", message.text, templates.MAX_BODY),
    ]
    for button in message.buttons:
        if button.type == "COPY_CODE":
            parts.append(("offer code", button.target, templates.MAX_CODE))
        elif button.type == "URL":
            parts.append(("button's address", button.target, templates.MAX_URL))
    for name, text, limit in parts:
        if len(text) > limit:
            raise TooLong(
                f"The {name} comes to {len(text):,} characters, and WhatsApp allows {limit:,}."
            )
