"""Moves a campaign from one state to another: launch, pause, resume, cancel, and the ways back.

None of it touches a delivery: the workers notice `state` and `changed_at`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from campaigns import checks, revisions
from campaigns.messages import media
from campaigns.messages.composer import template_hold
from campaigns.messages.versions import freeze, versions_of
from campaigns.models import Campaign, Number
from campaigns.models.campaign import DEFAULT_OFFER_LENGTH
from core import audit, clock
from core.audit import PRODUCT, Actor
from core.formatting import stamp
from core.outbox import publishing
from core.refusals import Refusal

State = Campaign.State
# Given the campaign under its lock, it refuses if that is not what the person who asked had seen.
Guard = Callable[[Campaign], None] | None

MEDIA_REFUSED = 131053
PAUSED, FINISHED = "campaign.paused", "campaign.finished"
UNPAUSED = {"paused_at": None, "pause_reason": "", "pause_code": None}


def launch(campaign: Campaign, actor: Actor, guard: Guard = None) -> Campaign:
    # The checks may read many contacts, so they run before the lock is taken.
    checked, now = _current(campaign, Campaign.objects.all()), clock.now()
    if guard:
        guard(checked)
    _refuse_unless_draft(checked)
    freeze(checked)
    if problems := checks.problems(checked, now):
        raise Refusal(f"{checked.slug} cannot be launched. {' '.join(problems)}")
    with locked(campaign, guard) as campaign:
        _refuse_unless_draft(campaign)
        if campaign.changed_at != checked.changed_at:
            raise Refusal(f"Someone has just changed {campaign.slug}. Check it again.")
        starts_at = max(campaign.starts_at or now, now)
        ends_at = campaign.offer_ends_at if campaign.is_triggered else campaign.offer_end(now)
        media.request_upload(campaign)
        if campaign.is_triggered:
            campaign.content = checked.content
            revisions.add(campaign)
        return save_and_log(
            campaign,
            actor,
            f"Launched, to start on {stamp(starts_at)}.",
            state=State.SCHEDULED if starts_at > now else State.RUNNING,
            content=checked.content,
            starts_at=starts_at,
            offer_ends_at=ends_at,
            launched_at=now,
            **UNPAUSED,
        )


def pause(campaign: Campaign, actor: Actor) -> Campaign:
    with locked(campaign) as campaign:
        if campaign.state == State.PAUSED:
            return campaign
        if not _may_still_send(campaign):
            raise Refusal(
                f"{campaign.slug} is {_worded_state(campaign)}, so there is nothing to pause."
            )
        return save_and_log(campaign, actor, "Paused.", state=State.PAUSED, paused_at=clock.now())


def pause_for(campaign: Campaign, reason: str, code: int | None) -> Campaign:
    """The product's own pause. `reason` says why, and what to do."""
    with locked(campaign) as campaign:
        unexplained = campaign.state == State.PAUSED and not campaign.pause_reason
        if not (unexplained or _may_still_send(campaign)):
            return campaign
        return save_and_log(
            campaign,
            PRODUCT,
            f"Paused by itself, on error {code}." if code else "Paused by itself.",
            state=State.PAUSED,
            paused_at=campaign.paused_at or clock.now(),
            pause_reason=reason,
            pause_code=code,
        )


def resume(campaign: Campaign, actor: Actor, guard: Guard = None) -> Campaign:
    now = clock.now()
    with locked(campaign, guard) as campaign:
        if campaign.state in (State.DRAFT, State.CANCELLED):
            raise Refusal(f"{campaign.slug} is {_worded_state(campaign)}, so it cannot be resumed.")
        if campaign.state != State.PAUSED:
            return campaign
        versions = versions_of(campaign)
        hold = template_hold(versions)
        if any(version.was_edited for version in versions):
            raise Refusal(hold)
        media.request_upload(campaign, afresh=campaign.pause_code == MEDIA_REFUSED)
        ahead = campaign.starts_at is not None and campaign.starts_at > now
        save_and_log(
            campaign,
            actor,
            "Resumed.",
            state=State.SCHEDULED if ahead else State.RUNNING,
            resumed_at=now,
            finished_at=None,
            **UNPAUSED,
        )
    if hold:  # Whoever resumes may know better than our last sync.
        Number.objects.filter(pk=campaign.number_id).update(sync_due_at=now)
    return campaign


def cancel(campaign: Campaign, actor: Actor, guard: Guard = None) -> Campaign:
    with locked(campaign, guard) as campaign:
        if campaign.state == State.CANCELLED:
            return campaign
        return save_and_log(
            campaign,
            actor,
            "Cancelled.",
            state=State.CANCELLED,
            finished_at=campaign.finished_at or clock.now(),
            **UNPAUSED,
        )


def back_to_draft(campaign: Campaign, actor: Actor, guard: Guard = None) -> Campaign:
    with locked(campaign, guard) as campaign:
        if not campaign.awaits_start:
            state = _worded_state(campaign)
            raise Refusal(f"{campaign.slug} is {state}, and not waiting for its start.")
        start, end = campaign.starts_at, campaign.offer_ends_at
        is_default_end = start and end == start + DEFAULT_OFFER_LENGTH and not campaign.is_triggered
        return save_and_log(
            campaign,
            actor,
            "Taken back to a draft.",
            state=State.DRAFT,
            content={},
            offer_ends_at=None if is_default_end else end,  # So that it follows a new start.
            launched_at=None,
            resumed_at=None,
            **UNPAUSED,
        )


def discard(campaign: Campaign, actor: Actor, guard: Guard = None) -> None:
    """Delete a draft, or one that was cancelled without ever being launched."""
    with locked(campaign, guard) as campaign:
        if campaign.was_launched:
            raise Refusal(f"{campaign.slug} has been launched, so it cannot be discarded.")
        audit.log(actor, campaign, "Discarded the draft.")
        files = [file.pk for file in campaign.files.values()]
        campaign.delete()
        media.delete_unused(files)


@contextmanager
def locked(campaign: Campaign, guard: Guard = None) -> Iterator[Campaign]:
    with transaction.atomic():
        # Not a key lock, which would wait for every transaction that adds a delivery.
        campaign = _current(campaign, Campaign.objects.select_for_update(no_key=True))
        if guard:
            guard(campaign)
        yield campaign


def save_and_log(campaign: Campaign, actor: Actor, message: str, **fields: Any) -> Campaign:
    """Write these fields of a locked campaign, so that the workers notice, and log it."""
    fields["changed_at"], was = clock.now(), campaign.state
    for name, value in fields.items():
        setattr(campaign, name, value)
    campaign.save(update_fields=fields)
    audit.log(actor, campaign, message)
    if campaign.state == State.PAUSED != was:
        announce_pause(campaign.pk, campaign.pause_reason)
    return campaign


def announce_pause(campaign_id: int, reason: str) -> None:
    _announce(PAUSED, campaign_id, state=State.PAUSED, pause_reason=reason or None)


def announce_finish(campaign_id: int) -> None:
    _announce(FINISHED, campaign_id, state=State.FINISHED)


def _announce(type: str, campaign_id: int, **data: str | None) -> None:
    event = publishing.OutgoingEvent(type, f"campaign:{campaign_id}", data, is_complete=False)
    publishing.publish([event])


def _current(campaign: Campaign, rows: QuerySet[Campaign]) -> Campaign:
    if found := rows.filter(pk=campaign.pk).first():
        return found
    raise Refusal(f"Someone has just discarded {campaign.slug}.")


def _may_still_send(campaign: Campaign) -> bool:
    if campaign.state == State.FINISHED:  # A late 131049, or a reply, can reopen it.
        return campaign.offer_end(now := clock.now()) > now
    return campaign.state in (State.SCHEDULED, State.RUNNING)


def _worded_state(campaign: Campaign) -> str:
    return "a draft" if campaign.is_draft else campaign.state


def _refuse_unless_draft(campaign: Campaign) -> None:
    if not campaign.is_draft:
        raise Refusal(f"{campaign.slug} is already {campaign.state}. Only a draft can be launched.")
