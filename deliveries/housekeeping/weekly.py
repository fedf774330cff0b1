"""Last week's figures, emailed on Monday morning."""

from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.template.loader import render_to_string
from django.utils import timezone

from campaigns.models import Campaign
from deliveries.housekeeping import alerts
from deliveries.models import Alert
from deliveries.reports import saturation
from deliveries.reports.activity import activity
from deliveries.reports.periods import Days
from deliveries.reports.results import with_progress

GROUPS = ("Marketer", "Admin")
INTO_THE_WEEK = timedelta(hours=8)
MOST_CAMPAIGNS = 20
SHOWN = ("delivered", "read", "replied", "withheld_ever", "recovered", "opted_out")


def send_if_due(now: datetime) -> bool:
    """Send it once, whichever worker comes first. A week in which nothing happened has none."""
    today = timezone.localdate(now - INTO_THE_WEEK)
    week = Days.until(today - timedelta(days=today.weekday() + 1), 7)
    key = f"weekly:{week.first}"
    if not alerts.is_unsent(key):
        return False
    if not User.objects.filter(is_active=True).exclude(email="").exists():
        return False  # Counting is slow, and the workers ask often.
    series = activity(week, charted=SHOWN).series
    started = Campaign.objects.filter(week.holds("starts_at"), launched_at__isnull=False)
    campaigns = with_progress(started.order_by("starts_at")[:MOST_CAMPAIGNS])
    if not (campaigns or any(one.rate.figure.count for one in series)):
        Alert.objects.get_or_create(key=key, defaults={"sent_at": now})
        return False
    context = {
        "week": week,
        "series": series,
        "campaigns": campaigns,
        "withheld": saturation.overall(week.last),
    }
    body = render_to_string("deliveries/marketing/weekly.txt", context).strip()
    return alerts.email_once(key, f"Your week on WhatsApp, {week}", body, *GROUPS)
