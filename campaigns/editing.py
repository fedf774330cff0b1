"""Makes a draft, and changes a campaign's options as far as its state allows."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.text import slugify

from campaigns import checks, options, revisions, states
from campaigns.messages import media
from campaigns.messages.versions import freeze, versions_of
from campaigns.models import Campaign, Media, Number, Policy, Template
from campaigns.models.campaign import DEFAULT_OFFER_LENGTH
from core import audit, clock
from core.audit import Actor
from core.formatting import stamp
from core.models import unique_slug
from core.refusals import Refusal

State = Campaign.State

SLUG = re.compile(r"[A-Za-z0-9_-]{1,80}")
NOT_COPIED = {"name", "starts_at", "offer_ends_at"}


def create(
    actor: Actor,
    *,
    slug: str,
    template: Template | str,
    language: str | None = None,
    number: Number | str | None = None,
    files: dict[str, Media] | None = None,
    local_files: bool = False,
    **given: Any,
) -> Campaign:
    """A draft. `local_files` lets a media header be a path, so only the command line passes it."""
    if not SLUG.fullmatch(slug):
        raise Refusal("A slug is up to 80 letters, digits, hyphens and underscores.")
    sender = options.find_number(number)
    default = options.find_template(sender, template, language)
    values = options.clean({name: value for name, value in given.items() if value is not None})
    if local_files:
        files = options.take_local_files(values, default)
    values = {"name": slug, "retry": Policy.load().retry_default, **values}
    campaign = Campaign(slug=slug, number=sender, template=default, **values)
    campaign.files = files or {}
    options.validate(campaign)
    try:
        with transaction.atomic():
            campaign.save()
            media.store(campaign)
            campaign.save_exclusions()
            media.request_upload(campaign)
            audit.log(actor, campaign, "Created the draft.")
    except IntegrityError:
        raise Refusal(f"A campaign with the slug {slug} already exists.") from None
    return campaign


def duplicate(campaign: Campaign, actor: Actor) -> Campaign:
    """A draft like this one, with no dates and a holdout group of its own."""
    copied = options.OPTIONS.keys() - NOT_COPIED
    return create(
        actor,
        slug=free_slug(f"{campaign.slug[:70]}-copy"),
        name=f"{campaign.name[:190]} (copy)",
        files=campaign.files,
        **{name: getattr(campaign, name) for name in copied},
    )


def free_slug(name: str) -> str:
    return unique_slug(Campaign, slugify(name)[:74] or "campaign")


def change(
    campaign: Campaign,
    actor: Actor,
    guard: states.Guard = None,
    /,
    *,
    accept_template: bool = False,
    language: str | None = None,
    files: dict[str, Media] | None = None,
    local_files: bool = False,
    **given: Any,
) -> Campaign:
    """Set options. `accept_template` takes up the wording and languages that Meta has now."""
    if language or isinstance(given.get("template"), str):
        name = given.get("template") or campaign.template.name
        given["template"] = options.find_template(campaign.number, name, language)
    values = options.clean(given)
    local = {}
    if local_files:
        local = options.take_local_files(values, values.get("template", campaign.template))
    with states.locked(campaign, guard) as campaign:
        files = (campaign.files if files is None else files) | local
        # A link takes the place of a file.
        files = {key: file for key, file in files.items() if not values.get("params", {}).get(key)}
        if campaign.reply_words and values.get("reply_words") == []:
            values.setdefault("only_on_reply", False)  # The words had turned it on.
        if not campaign.is_draft:
            _fill_in_times(campaign, values)
        changed = {name: v for name, v in values.items() if getattr(campaign, name) != v}
        if has_new_files := files != campaign.files:  # Files are among its values.
            changed.setdefault("params", campaign.params)
        _refuse_frozen(campaign, changed)
        campaign.files = files
        for name, value in changed.items():
            setattr(campaign, name, value)
        notes = [_describe(name, value) for name, value in changed.items()]
        if "template" in changed and not campaign.is_draft:
            freeze(campaign)
            changed["content"] = campaign.content
        elif accept_template and _take_up_template(campaign):
            changed["content"] = campaign.content
            notes.append("took up the template as it is now")
        if changed:
            options.validate(campaign)
            _check_launched(campaign, changed.keys())
            columns = {name: v for name, v in changed.items() if name not in options.EXCLUSIONS}
            states.save_and_log(campaign, actor, f"Changed: {'; '.join(notes)}.", **columns)
            if changed.keys() & options.EXCLUSIONS:
                campaign.save_exclusions()
            if has_new_files:
                media.store(campaign)
            if has_new_files or "number" in changed:
                media.request_upload(campaign)
            if campaign.is_triggered and changed.keys() & {"params", "content"}:
                _revise(campaign, is_reworded="content" in changed and "template" not in changed)
        return campaign


def _revise(campaign: Campaign, *, is_reworded: bool) -> None:
    """What waits keeps its message, unless Meta refused that or no longer has its wording."""
    if campaign.state == State.PAUSED and campaign.pause_reason:
        revisions.correct(campaign, campaign.revisions.all())
    elif is_reworded:
        revisions.correct(campaign, campaign.revisions.filter(template=campaign.template))
    elif not campaign.is_draft:
        revisions.add(campaign)


def _refuse_frozen(campaign: Campaign, changed: Iterable[str]) -> None:
    for name in sorted(set(changed) - options.editable(campaign)):
        if campaign.state == State.CANCELLED:
            raise Refusal(f"{campaign.slug} is cancelled. Duplicate it to send it again.")
        if State.PAUSED in options.OPTIONS[name].editable_in:
            raise Refusal("Pause the campaign first. Then its values can be corrected.")
        noun = options.OPTIONS[name].noun
        raise Refusal(f"“{noun.capitalize()}” cannot change after the launch.")


def _fill_in_times(campaign: Campaign, values: dict[str, Any]) -> None:
    """A blank time gets what a launch would give. Only a triggered campaign has no end."""
    now = clock.now()
    if values.get("starts_at", campaign.starts_at) != campaign.starts_at:
        values["starts_at"] = max(values["starts_at"] or now, now)
    if campaign.is_triggered:
        return
    if campaign.offer_ends_at and values.get("offer_ends_at", campaign.offer_ends_at) is None:
        starts_at = values.get("starts_at") or campaign.starts_at or now
        values["offer_ends_at"] = starts_at + DEFAULT_OFFER_LENGTH


def _take_up_template(campaign: Campaign) -> bool:
    if campaign.is_draft:
        return False
    if campaign.state != State.PAUSED:
        raise Refusal("Pause the campaign first. Then it can take up the template as it is now.")
    before = campaign.content
    freeze(campaign)
    return bool(campaign.content != before)


def _check_launched(campaign: Campaign, changed: Iterable[str]) -> None:
    """A draft may be unfinished. A campaign that is on its way must stay fit to send."""
    if campaign.is_draft:
        return
    problems = []
    if {"starts_at", "offer_ends_at"}.intersection(changed):
        problems += checks.schedule_problems(campaign, clock.now())
    if "template" in changed:
        problems += checks.template_problems(campaign, campaign.template)
    if {"params", "link_url", "content"}.intersection(changed):
        problems += checks.message_problems(campaign, versions_of(campaign))
    if problems:
        raise Refusal(" ".join(problems))


def _describe(name: str, value: Any) -> str:
    noun = options.OPTIONS[name].noun
    if isinstance(value, bool):
        return f"{noun} {'on' if value else 'off'}"
    if isinstance(value, datetime):
        return f"{noun} {stamp(value)}"
    return f"{noun} {value}" if isinstance(value, int) else noun
