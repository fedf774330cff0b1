"""What became of the tests that the team sent to its own phones."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from campaigns.models import Campaign, TestRecipient
from deliveries.models import Attempt
from deliveries.rules.outcomes import Kind, State

# A phone that is off can take days, so the page stops asking after this long.
WATCHED_FOR = timedelta(minutes=15)


def may_change(test: Attempt, now: datetime) -> bool:
    settled = test.delivered_at or test.state == State.DROPPED
    return not settled and now < test.started_at + WATCHED_FOR


def latest_tests(
    campaign: Campaign, recipients: Iterable[TestRecipient]
) -> dict[TestRecipient, Attempt]:
    """Each one's last test of this campaign's template. A test belongs to no campaign."""
    by_phone = {recipient.phone: recipient for recipient in recipients}
    tests = Attempt.objects.filter(
        delivery=None,
        address__in=by_phone,
        kind=Kind.TEST,
        number=campaign.number_id,
        template__name=campaign.template.name,
        started_at__gte=campaign.created_at,
    )
    return {by_phone[attempt.address]: attempt for attempt in tests.order_by("pk")}
