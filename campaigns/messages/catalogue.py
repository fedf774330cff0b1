"""Keeps our copy of an account's templates in step with Meta's."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from campaigns import states
from campaigns.messages.composer import template_hold
from campaigns.messages.versions import versions_of
from campaigns.models import Campaign, Template
from campaigns.models.campaign import live_at
from campaigns.models.template import APPROVED, DELETED
from core import clock
from core.bulk import chunks
from whatsapp import values
from whatsapp.events import TemplateChange
from whatsapp.values import Json

# Meta's list can lag its webhooks. For this long, the stricter of the two is believed.
LAG = timedelta(minutes=5)
FINAL_STATUSES = (DELETED, "DISABLED", "PENDING_DELETION")
# These say that something happened, and leave the status for the list to tell.
EVENTS = ("", "FLAGGED", "LOCKED", "UNLOCKED")
APPROVALS = (APPROVED, "REINSTATED", "UNARCHIVED")
DEEPEST = 12


def store(account_id: str, listing: list[Json], asked_at: datetime, *, trust: bool = False) -> bool:
    """Take in a whole listing, and say whether it settled everything or must be read again.

    `trust` is for a sync that a person asked for, which overrules any webhook before it.
    """
    listed = _by_key(listing)
    known = Template.objects.filter(account_id=account_id)
    ids = {(name, code): pk for pk, name, code in known.values_list("pk", "name", "language")}
    new = [
        Template(account_id=account_id, name=name, language=language, **facts)
        for (name, language), facts in listed.items()
        if (name, language) not in ids
    ]
    Template.objects.bulk_create(new, batch_size=200, ignore_conflicts=True)
    settled = True
    for chunk in chunks(sorted(ids.values()), 200):
        with transaction.atomic():
            rows = known.filter(pk__in=chunk).select_for_update(no_key=True).order_by("pk")
            for template in rows:
                facts = listed.get((template.name, template.language), {"status": DELETED})
                settled &= _update(template, facts, asked_at, trust)
    _pause_stranded(account_id)
    return settled


def apply_change(change: TemplateChange) -> None:
    """Apply a webhook at once. The sync that follows reads what it leaves out."""
    match = Q(name=change.name, language=change.language)
    if change.template_id and not (change.name and change.language):
        match = Q(meta_id=change.template_id)
    status = APPROVED if change.status in APPROVALS else change.status[:40]
    facts: dict[str, Any] = {"news_at": clock.now()}
    if status not in EVENTS:
        facts |= {"status": status, "status_reason": _reason(change.reason)}
    if change.category:
        facts["category"] = change.category[:40]
    if change.quality:
        facts["quality"] = change.quality[:40]
    if status == APPROVED or not (status or change.category or change.quality):
        facts["confirmed"] = False
    for template in Template.objects.filter(match, account_id=change.account_id):
        _write(template, facts)
    if change.status in FINAL_STATUSES:
        _pause_stranded(change.account_id)


def facts_of(entry: Json) -> dict[str, Any]:
    """A template's fields, from Meta's description of it."""
    quality = entry.get("quality_score")
    ttl = values.integer(entry.get("message_send_ttl_seconds")) or 0
    components = values.items(_storable(entry.get("components")))
    return {
        "meta_id": values.text(entry.get("id"), 64),
        "category": values.text(entry.get("category"), 40).upper(),
        "status": values.text(entry.get("status"), 40).upper() or "UNKNOWN",
        "status_reason": _reason(values.text(entry.get("rejected_reason"), 500)),
        "quality": values.text(values.mapping(quality).get("score", quality), 40).upper(),
        "ttl_seconds": ttl if 0 < ttl < 2**31 else None,
        "components": [values.mapping(component) for component in components],
    }


def _by_key(listing: Iterable[Json]) -> dict[tuple[str, str], dict[str, Any]]:
    listed: dict[tuple[str, str], dict[str, Any]] = {}
    for entry in listing:
        name = values.text(entry.get("name"), 512)
        language = values.text(entry.get("language"), 20).replace("-", "_")
        # A deleted template may be listed beside the one that took its name.
        if name and language and listed.get((name, language), {}).get("status") != APPROVED:
            listed[name, language] = facts_of(entry)
    return listed


def _update(template: Template, listed: dict[str, Any], asked_at: datetime, trust: bool) -> bool:
    news_at = template.news_at
    if news_at and news_at > asked_at:
        return False
    facts = {**listed, "confirmed": True}
    if news_at and news_at > asked_at - LAG and not trust:
        if not template.is_approved and facts["status"] in (APPROVED, DELETED):
            facts["status"] = template.status
        if template.is_marketing:
            facts["category"] = template.category
    if facts["status"] == template.status and not facts.get("status_reason"):
        facts["status_reason"] = template.status_reason  # Webhooks say more than the list.
    _write(template, facts)
    return all(listed.get(name) in (None, facts.get(name)) for name in ("status", "category"))


def _write(template: Template, facts: dict[str, Any]) -> None:
    changed = {name: value for name, value in facts.items() if getattr(template, name) != value}
    if "quality" in changed:
        changed["previous_quality"] = template.quality
    if changed:
        Template.objects.filter(pk=template.pk).update(**changed)
    if "category" in changed:  # Other rules apply now, so what waits is planned again.
        affected = _live(template.account_id).filter(template__name=template.name)
        affected.update(changed_at=clock.now())


def _live(account_id: str) -> QuerySet[Campaign]:
    return Campaign.objects.filter(live_at(clock.now()), template__account_id=account_id)


def _pause_stranded(account_id: str) -> None:
    """Waiting will not fix an edited or deleted template, so somebody has to be told."""
    for campaign in _live(account_id).exclude(state=Campaign.State.FINISHED):
        versions = versions_of(campaign)
        if any(v.was_edited or v.template.status in FINAL_STATUSES for v in versions):
            states.pause_for(campaign, template_hold(versions), None)


def _reason(reason: str) -> str:
    return "" if reason.upper() == "NONE" else reason


def _storable(value: object, depth: int = 0) -> object:
    """PostgreSQL's JSON takes no NUL, lone surrogate or NaN."""
    if isinstance(value, dict) and depth < DEEPEST:
        return {values.text(key): _storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < DEEPEST:
        return [_storable(item, depth + 1) for item in value]
    if isinstance(value, str):
        return values.text(value)
    return value if isinstance(value, int) else None
