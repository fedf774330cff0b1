"""A campaign's message for each person, and whether it may go now. The sender's view."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from datetime import datetime

from campaigns.messages import languages, media
from campaigns.messages.filling import Composed, Extras, TooLong, fill
from campaigns.messages.patterns import MissingValue
from campaigns.messages.versions import Version, versions_of
from campaigns.models import Campaign, Revision, Template, Upload
from contacts.models import Contact
from core import clock
from core.refusals import Refusal

__all__ = ["Composed", "Composer", "MissingValue", "TooLong", "compose_template"]


class Composer:
    """Build one for each batch: it reads the template's status and category as they are now."""

    def __init__(self, campaign: Campaign, revision: Revision | None = None) -> None:
        now = clock.now()
        self.campaign = campaign = revision.applied_to(campaign) if revision else campaign
        self.versions = versions_of(campaign)
        self.marketing = any(version.template.is_marketing for version in self.versions)
        self.uses_link = any(version.uses_link for version in self.versions)
        has_files = any(version.takes_files for version in self.versions)
        uploads = media.uploads_of(campaign, revision) if has_files else {}
        self.hold = template_hold(self.versions) or _media_hold(uploads.values(), now)
        self._extras = Extras(
            {key: upload.media for key, upload in uploads.items()},
            {key: upload.meta_id for key, upload in uploads.items()},
            campaign.offer_end(now),
        )
        self._by_language = {version.template.language: version for version in self.versions}
        self._chosen: dict[tuple[str, str], Version] = {}

    def ending(self, at: datetime) -> "Composer":
        """For a delivery with an offer end of its own, which a limited-time offer shows."""
        own = copy(self)
        own._extras = replace(self._extras, offer_ends_at=at)
        return own

    def version_for(self, contact: Contact) -> Version:
        key = contact.language, contact.country
        if key not in self._chosen:
            self._chosen[key] = self._by_language[languages.choose(list(self._by_language), *key)]
        return self._chosen[key]

    def compose(self, contact: Contact, link: str = "") -> Composed:
        """With no tracked `link`, as in a test, the text gets the campaign's own address."""
        return fill(
            self.version_for(contact), contact, link or self.campaign.link_url, self._extras
        )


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
    if version.uses_link:
        raise Refusal(f"{template} has a tracked link, which only a campaign can send.")
    message = fill(version, contact, "")
    if any(not file.link.startswith("https://") for file in message.attachments.values()):
        raise Refusal("The header needs a link that starts with https://.")
    return message


def _media_hold(uploads: Iterable[Upload], now: datetime) -> str:
    waiting = [upload for upload in uploads if not upload.is_usable(now)]
    if failed := next((upload for upload in waiting if upload.error), None):
        return (
            f"The file {failed.media} could not be uploaded: {failed.error} We keep trying. If that"
            " does not help, pause the campaign and choose another file."
        )
    if waiting:
        return "A header's file is being uploaded. Sending starts by itself once that is done."
    return ""
