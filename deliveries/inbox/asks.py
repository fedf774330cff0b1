"""Offers that people ask for, by a campaign's reply word or the text of its claim link."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db.models import F, Q, QuerySet

from campaigns.claims import claimed_id
from campaigns.models import Campaign
from campaigns.models.campaign import live_at
from core.bulk import update_rows
from deliveries.inbox.writers import Written
from deliveries.models import Delivery, Reply
from deliveries.rules.facts import WINDOW
from deliveries.rules.windows import Ask
from deliveries.sending import people, windows
from optouts.keywords.matching import is_whole
from optouts.models import Intent
from whatsapp.events import Message

SPOKEN = ("text", "button", "interactive")
NO_REQUEST = (Intent.OPT_OUT, Intent.REVIEW, Intent.HELP)


def grant(messages: Sequence[tuple[Written[Message], Reply]], now: datetime) -> None:
    """Line up what these ask for, and set `asked_for` on each reply that is thereby answered."""
    spoken = [(one, reply, claimed_id(reply.text)) for one, reply in messages if _may_ask(reply)]
    if not spoken:
        return
    claimed = {campaign_id for *_, campaign_id in spoken if campaign_id}
    asking: defaultdict[tuple[Campaign, Ask], list[Reply]] = defaultdict(list)
    campaigns = list(_on_offer(now).filter(Q(pk__in=claimed) | Q(only_on_reply=True)))
    for one, reply, campaign_id in spoken:
        for campaign in campaigns:
            if campaign.number_id != reply.number_id:
                continue
            if _is_reply_word(one, campaign):
                asking[campaign, Ask.WORD].append(reply)
            elif campaign.pk == campaign_id:
                asking[campaign, Ask.CLAIM].append(reply)
    people.locked({reply.contact_id for replies in asking.values() for reply in replies})
    for (campaign, ask), replies in asking.items():
        _line_up(campaign, ask, replies, now)
    update_rows([reply for _, reply, _ in spoken if reply.asked_for_id], ["asked_for"])


def _may_ask(reply: Reply) -> bool:
    is_ours = reply.contact_id is not None and not (reply.backfill or reply.standby)
    return is_ours and reply.kind in SPOKEN and reply.action not in NO_REQUEST


def _on_offer(now: datetime) -> QuerySet[Campaign]:
    """Those that have started, though a worker may not have come to them yet."""
    started = Campaign.objects.filter(live_at(now), starts_at__lte=now)
    return started.exclude(state=Campaign.State.PAUSED, run=None, paused_at__lt=F("starts_at"))


def _is_reply_word(one: Written[Message], campaign: Campaign) -> bool:
    if campaign.starts_at and one.arrival.received_at < campaign.starts_at:
        return False
    text, payload = one.event.text, one.event.payload
    return any(is_whole(word, text, payload=payload) for word in campaign.reply_words)


def _line_up(campaign: Campaign, ask: Ask, replies: list[Reply], now: datetime) -> None:
    ids = {reply.contact_id for reply in replies if reply.contact_id}
    theirs = windows.one_each(campaign.deliveries.filter(contact__in=ids), now, ask)
    if ask is Ask.WORD:
        members = campaign.audience(now).filter(pk__in=ids.difference(theirs))
        theirs |= {
            pk: windows.enrolment(campaign, pk) for pk in members.values_list("pk", flat=True)
        }
    free = [one for one in theirs.values() if not (one.window_due_at and one.window_by_staff)]
    windows.line_up([(one, now) for one in free if windows.is_eligible(one, ask)], asked_with=ask)
    for reply in replies:
        if (delivery := theirs.get(reply.contact_id or 0)) and _answers(delivery, now):
            reply.asked_for = delivery


def _answers(delivery: Delivery, now: datetime) -> bool:
    """It is about to go, or has just gone and they are asking twice."""
    sent_at = delivery.sent_at if delivery.window_used else None
    return bool(delivery.window_due_at or (sent_at and now < sent_at + WINDOW))
