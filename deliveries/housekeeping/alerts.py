"""Email for what someone must act on. A withheld message is never one of those."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.db.models import Count, Q

from campaigns.messages.composer import Composer
from campaigns.models import Campaign, Number
from core import clock
from core.models import Endpoint
from deliveries.models import Alert, Attempt
from deliveries.rules.outcomes import RETURNED, State
from deliveries.sending import holds

logger = logging.getLogger(__name__)

REAL_FAILURES = (State.FAILED, State.UNDELIVERABLE, State.UNKNOWN)
# A jump is at least this many, this share of the last hour's sends, and twice the usual share.
JUMP_COUNT = 10
JUMP_SHARE = 0.05
USUAL_OVER = timedelta(days=7)


def check(now: datetime) -> bool:
    sent = False
    for number in Number.in_use.all():
        since = number.paused_at if number.pause_reason else number.unheard_since
        if number.pause_reason or number.webhooks_missing(now):
            body = number.pause_reason or holds.NO_WEBHOOKS
            sent |= email_once(f"number:{number.pk}:{since}", f"{number} is paused", body, "Admin")
    for campaign in Campaign.objects.filter(state=Campaign.State.PAUSED).exclude(pause_reason=""):
        key, subject = f"campaign:{campaign.pk}:{campaign.paused_at}", f"“{campaign}” is paused"
        sent |= email_once(key, subject, campaign.pause_reason, "Marketer", "Admin")
    for campaign in Campaign.objects.filter(state=Campaign.State.RUNNING):
        composer = Composer(campaign)
        for template in (v.template for v in composer.versions if not v.template.is_approved):
            key = f"template:{campaign.pk}:{template.pk}:{template.news_at}"
            sent |= email_once(key, f"“{campaign}” is paused", composer.hold, "Marketer", "Admin")
    for endpoint in Endpoint.objects.exclude(off_reason=""):
        key, subject = f"endpoint:{endpoint.pk}:{endpoint.off_since}", f"{endpoint} is switched off"
        body = f"{endpoint.off_reason} Its events wait until you switch it on, under Webhooks."
        sent |= email_once(key, subject, body, "Admin")
    return _check_failures(now) or sent


def is_unsent(key: str) -> bool:
    """Whether this email has yet to go, in a workspace that can send any."""
    return bool(settings.EMAIL_URL) and not Alert.objects.filter(key=key).exists()


def email_once(key: str, subject: str, body: str, *groups: str) -> bool:
    """Email these groups, or the superusers if they are empty, unless some worker already has."""
    if not is_unsent(key):
        return False
    reachable = User.objects.filter(is_active=True).exclude(email="")
    users = reachable.filter(groups__name__in=groups) or reachable.filter(is_superuser=True)
    addresses = sorted({user.email for user in users})
    if not addresses:
        return False
    alert, ours = Alert.objects.get_or_create(key=key, defaults={"sent_at": clock.now()})
    if not ours:
        return False
    try:
        one_line = " ".join(f"[Reprise] {subject}".split())
        send_mail(one_line, f"{body}\n\n{settings.PUBLIC_URL}/admin/\n", None, addresses)
    except OSError:
        logger.exception("Could not send an email; it will be tried again")
        alert.delete()
        return False
    return True


def _check_failures(now: datetime) -> bool:
    key = f"failures:{now:%Y-%m-%d}:{now.hour // 6}"
    if not is_unsent(key):
        return False
    hour_ago = now - timedelta(hours=1)
    failed, sends = _failures(hour_ago, now)
    if failed < max(JUMP_COUNT, sends * JUMP_SHARE):
        return False
    usually_failed, usual_sends = _failures(hour_ago - USUAL_OVER, hour_ago)
    if failed * usual_sends < 2 * usually_failed * sends:
        return False
    body = (
        f"{failed:,} of the last hour's {sends:,} sends failed, could not be delivered or got no "
        "answer. Withheld messages are not among them. The failed deliveries page gives the causes."
    )
    return email_once(key, "More messages are failing than usual", body, "Support", "Admin")


def _failures(start: datetime, end: datetime) -> tuple[int, int]:
    attempts = Attempt.objects.filter(started_at__range=(start, end), delivery__isnull=False)
    counts = attempts.exclude(state__in=RETURNED).aggregate(
        failed=Count("pk", filter=Q(state__in=REAL_FAILURES)), sends=Count("pk")
    )
    return counts["failed"], counts["sends"]
