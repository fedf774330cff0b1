"""What stops a launch, and what a marketer should know before one. All in words for a page."""

import re
from collections.abc import Iterator
from datetime import datetime
from difflib import get_close_matches
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError

from campaigns import reply_words, trigger_warnings
from campaigns.messages import event_values, media, media_checks
from campaigns.messages.filling import TooLong, check_length, filename_of
from campaigns.messages.patterns import BUILT_IN_FIELDS, LINK, Field, Pattern
from campaigns.messages.previews import shortest
from campaigns.messages.promotions import promotion_warning
from campaigns.messages.versions import Version, destination, own_key, tracked_prefix, versions_of
from campaigns.models import Campaign, Policy, Template
from campaigns.options import WEB_ADDRESS
from contacts.models import Contact, Segment
from contacts.segments import counting
from contacts.segments.wording import BROKEN, Wording
from whatsapp.templates import Slot, SlotKind, coordinates

# The host is fixed text: a person's values may fill in only what follows it.
HTTPS_HOST = re.compile(r"https://[^\s/{}]+/\S*")
OTHER_SUFFIXES = (".gif", ".webp", ".svg", ".heic", ".mov", ".doc", ".docx", ".xlsx", ".zip")
NEWEST_CONTACTS = 200


def problems(campaign: Campaign, now: datetime) -> list[str]:
    versions = versions_of(campaign)
    found = list(template_problems(campaign, versions[0].template))
    found += message_problems(campaign, versions)
    if campaign.is_draft:
        found += schedule_problems(campaign, now)
        found += filter(None, map(reply_words.problem_with, campaign.reply_words))
        broken = [segment for segment in _segments(campaign) if segment.conditions().is_broken]
        found += [f"The segment “{segment}”: {BROKEN}" for segment in broken]
        if campaign.number.retired_at:
            found.append(f"{campaign.number} is retired. Choose another number.")
    return found


def schedule_problems(campaign: Campaign, now: datetime) -> list[str]:
    ends_at = campaign.offer_ends_at
    if ends_at and ends_at <= now:
        return ["The offer's end is in the past. Choose a later one."]
    if ends_at and campaign.starts_at and ends_at <= campaign.starts_at:
        return ["The offer ends before the campaign starts. Choose a later end."]
    return []


def message_problems(campaign: Campaign, versions: list[Version]) -> list[str]:
    flaws = filter(None, map(media_checks.problem_with, campaign.files.values()))
    return [*value_problems(campaign, versions), *flaws, *_unknown_fields(campaign, versions)]


def value_problems(campaign: Campaign, versions: list[Version]) -> list[str]:
    """Can these values fill in every language of the template? It reads no contacts or files."""
    default, *translations = versions
    found = [*_version_problems(campaign, default), *_unknown_keys(campaign, versions)]
    for version in translations:
        own = [*_version_problems(campaign, version), *_renumbered(campaign, default, version)]
        found += [
            f"In the {version.template.language} translation: {problem} Give that language its"
            f" own values (KEY@{version.template.language}), or send everyone the default language."
            for problem in own
            if problem not in found
        ]
    if not (campaign.link_url or campaign.on_event) and any(v.uses_link for v in versions):
        found.append("The message has a tracked link, so give the address that it leads to.")
    return found


def warnings(campaign: Campaign, now: datetime) -> list[str]:
    versions, number = versions_of(campaign), campaign.number
    found = [warning for version in versions for warning in _wording_warnings(campaign, version)]
    uses_link = any(version.uses_link for version in versions)
    if campaign.link_url and not uses_link:
        found.append("No variable holds {link}, so clicks will not be counted.")
    if campaign.on_event and not campaign.link_url and uses_link:
        found.append("With no address for {link}, an event that brings no link is skipped.")
    if campaign.is_draft and campaign.starts_at and campaign.starts_at < now:
        found.append("The start has passed, so sending begins as soon as you launch.")
    is_for_a_list = campaign.is_draft and not campaign.is_triggered
    if is_for_a_list and counting.is_surely_empty(campaign.audience(now)):
        found.append("Nobody is in this audience now. It is worked out when the campaign starts.")
    if campaign.is_draft and campaign.pause_reason:  # Left by a restore.
        found.append(campaign.pause_reason)
    for segment in _segments(campaign):
        missing = [one for one in Wording().warnings(segment.conditions()) if one != BROKEN]
        found += [f"The segment “{segment}”: {warning}" for warning in missing]
    found += reply_words.shared_with_others(campaign, now)
    found += trigger_warnings.warnings(campaign, now)
    if number.pause_reason and not number.retired_at:
        found.append(f"Nothing will go until {number} is resumed. {number.pause_reason}")
    elif number.quality in ("YELLOW", "RED"):
        found.append(
            f"Meta rates the quality of {number} {number.quality.lower()}. Send to engaged people"
            " until it recovers."
        )
    if Policy.load().sending_paused:
        found.append("All sending is paused. Nothing will go until an admin resumes it.")
    return list(dict.fromkeys(found))


def _segments(campaign: Campaign) -> list[Segment]:
    return list(filter(None, [campaign.segment, *campaign.exclude_segments]))


def template_problems(campaign: Campaign, template: Template) -> Iterator[str]:
    if template.account_id != campaign.number.account_id:
        yield f"The template {template} belongs to another account than {campaign.number}."
    if not template.is_approved:
        yield f"The template {template} is not approved: {template.standing}"


def _version_problems(campaign: Campaign, version: Version) -> Iterator[str]:
    layout = version.layout
    if version.template.category == Template.Category.AUTHENTICATION:
        yield "Authentication templates are not for campaigns."
        return
    if layout.unsupported:
        yield f"The template has {' and '.join(layout.unsupported)}, which Reprise cannot send."
        return
    for slot in layout.slots:
        pattern = version.patterns.get(slot.key)
        if slot.is_media:
            yield from _media_problems(campaign, slot, pattern)
        elif slot.kind == SlotKind.LOCATION:
            if not (pattern and (pattern.fields or coordinates(pattern.fixed_text))):
                yield f"The location header takes a latitude and a longitude, like {slot.example}."
        elif pattern is None and slot.required:
            labels = [f", for “{b.label}”," for b in layout.every_button if b.slot == slot]
            yield f"The variable {slot.key}{''.join(labels)} has no value."
        if pattern and pattern.has_stray_brace:
            yield (
                f"The value of {slot.key} has a stray {{. Write a field as {{name}} or"
                " {name|fallback}, and a plain brace as \\{."
            )
    yield from _button_problems(version)
    yield from _destination_problems(campaign, version)
    try:
        check_length(shortest(version))
    except TooLong as error:
        yield f"It is too long for everyone. {error}"


def _media_problems(campaign: Campaign, slot: Slot, link: Pattern | None) -> Iterator[str]:
    on_card = f" of card {slot.card} ({slot.key})" if slot.card else ""
    header, file = f"The {slot.kind} header{on_card}", campaign.files.get(slot.key)
    wanted = f"{header} takes {media.accepted(slot.kind)}"
    if link is None and file is None:
        yield f"{header} has no file. Upload one, or give an https link."
    elif link is None and file:
        format = media.BY_CONTENT_TYPE[file.content_type]
        if format.kind != slot.kind:
            yield f"{wanted}, but {file} is in the format {format.name}."
    elif link:
        address = "".join(part if isinstance(part, str) else "{}" for part in link.parts)
        suffix = PurePosixPath(filename_of(address)).suffix.lower()
        linked = media.BY_SUFFIX.get(suffix)
        if not HTTPS_HOST.fullmatch(address):
            yield f"{header}: its link must look like https://example.com/file, with no spaces."
        elif suffix in OTHER_SUFFIXES or (linked and linked.kind != slot.kind):
            yield f"{wanted}, but the link is to a {suffix} file."


def _button_problems(version: Version) -> Iterator[str]:
    for button in version.layout.every_button:
        slot = button.slot
        if not slot or slot.kind != SlotKind.URL or not (pattern := version.patterns.get(slot.key)):
            continue
        if slot.key in version.tracked and pattern.parts != (Field(LINK, None),):
            allowed = "the address that it leads to, or {link}" if slot.card else "{link}"
            yield f"The button “{button.label}” is a tracked link, so {slot.key} must be {allowed}."
        elif LINK in pattern.fields and slot.key not in version.tracked:
            yield (
                f"The button “{button.label}” cannot hold {{link}}: for that, its approved address"
                f" must be {tracked_prefix()}{{{{1}}}}."
            )


def _destination_problems(campaign: Campaign, version: Version) -> Iterator[str]:
    for param in sorted(version.destinations.values()):
        address = destination(campaign.params, param)
        try:
            WEB_ADDRESS(address)
        except ValidationError:
            yield f"The value of {param} is not a whole address."
        if "{" in address:
            yield f"The address in {param} is the same for everyone, so it cannot hold a field."


def _renumbered(campaign: Campaign, default: Version, version: Version) -> Iterator[str]:
    """With another count of numbered variables, {{2}} here may be {{1}} there."""
    language = version.template.language
    if any(
        slot.variable.isdigit() and not campaign.params.get(own_key(slot.key, language))
        for own, usual in zip(version.layout.parts, default.layout.parts, strict=False)
        if own.body_slots != usual.body_slots
        for slot in own.body_slots
    ):
        yield "Its numbered variables differ from the default language's."


def _unknown_keys(campaign: Campaign, versions: list[Version]) -> Iterator[str]:
    slots = [(v.template.language, slot) for v in versions for slot in v.layout.slots]
    keys = {slot.key for _, slot in slots} | {own_key(s.key, language) for language, s in slots}
    listed = ", ".join(dict.fromkeys(slot.key for _, slot in slots if slot.required)) or "none"
    # A launched campaign may keep the values of a language or a variable that has since gone.
    for key in campaign.params if campaign.is_draft else ():
        if key not in keys:
            yield f"The template has no variable {key}. It has: {listed}."
    if campaign.files.keys() - {slot.key for _, slot in slots if slot.is_media}:
        yield "The template has no header for a file."


def _unknown_fields(campaign: Campaign, versions: list[Version]) -> Iterator[str]:
    used = {name for v in versions for pattern in v.patterns.values() for name in pattern.fields}
    of_events = {name for name in used if name.startswith(event_values.PREFIX)}
    for name in sorted(of_events) if not campaign.on_event else ():
        yield f"Only a campaign that starts on an event can use {{{name}}}."
    used -= of_events
    if not used - {*BUILT_IN_FIELDS, LINK}:
        return
    known = common_fields()
    for name in sorted(used - {*known, LINK}):
        if not Contact.objects.filter(fields__has_key=name).exists():
            close = get_close_matches(name, known, n=1)
            hint = f"Did you mean {{{close[0]}}}?" if close else f"Try: {', '.join(known[:12])}."
            yield f"No contact has a field {{{name}}}. {hint}"


def common_fields() -> list[str]:
    """Fields to suggest. It looks at the newest contacts only, as there may be millions."""
    newest = Contact.objects.order_by("-pk").values_list("fields", flat=True)[:NEWEST_CONTACTS]
    return list(dict.fromkeys([*BUILT_IN_FIELDS, *sorted({key for row in newest for key in row})]))


def _wording_warnings(campaign: Campaign, version: Version) -> Iterator[str]:
    template = version.template
    if not template.is_marketing:
        if warning := promotion_warning(shortest(version).words):
            yield warning
    elif template.ttl_seconds and not campaign.number.marketing_api:
        yield (
            "The template's time to live counts only on the Marketing Messages API, which this"
            " number does not use. Someone offline may get the message up to 30 days late."
        )
    if template.quality in ("YELLOW", "RED"):
        yield (
            f"Meta rates the quality of {template} {template.quality.lower()}, and may pause it"
            " while you are sending."
        )
