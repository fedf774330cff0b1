"""Why nothing goes out for a whole number or campaign, in words that say what to do.

A hold is looked up, not written onto a million deliveries, so that
pausing and resuming take effect at once.
"""

from datetime import datetime

from campaigns.messages.composer import Composer
from campaigns.models import Campaign, Number, Policy
from core.formatting import stamp
from deliveries.models import Pace

NO_WEBHOOKS = (
    "No webhook has come for the latest sends, so a STOP would go unheard. Sending carries on "
    "when one arrives, or when an admin resumes the number."
)


def number_hold(number: Number, now: datetime, policy: Policy | None = None) -> str:
    if (policy or Policy.load()).sending_paused:
        return "All sending is paused. An admin can resume it on the sending policy page."
    if number.pause_reason:
        return f"The number is paused. {number.pause_reason}"
    if number.webhooks_missing(now):
        return NO_WEBHOOKS
    return ""


def back_off_on(number: Number, now: datetime) -> str:
    """A wait that ends by itself. It is no pause, but a page should explain the standstill."""
    pace = Pace.objects.filter(number=number, wait_until__gt=now).first()
    if not (pace and pace.wait_until):
        return ""
    return (
        "The provider has asked us to wait, or is out of reach. Sending carries on by itself on"
        f" {stamp(pace.wait_until)}."
    )


def hold_on(campaign: Campaign, now: datetime, policy: Policy | None = None) -> str:
    if campaign.state in (Campaign.State.DRAFT, Campaign.State.CANCELLED):
        return ""
    if campaign.state == Campaign.State.PAUSED:
        return campaign.pause_reason or "The campaign is paused. Resume it to carry on."
    return number_hold(campaign.number, now, policy) or Composer(campaign).hold
