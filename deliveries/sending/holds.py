"""Why nothing goes out for a whole number or campaign, in words that say what to do.

A hold is looked up, not written onto a million deliveries, so that
pausing and resuming take effect at once.
"""

from datetime import datetime

from campaigns.messages.composer import Composer
from campaigns.models import Campaign, Number, Policy
from core.formatting import stamp
from deliveries.models import Pace
from deliveries.sending.pace import is_hanging

NO_WEBHOOKS = (
    "No webhook has come for the latest sends, so a STOP would be missed. Sending carries on "
    "when one arrives, or when an admin resumes the number."
)
SICK_PROVIDER = (
    "The provider is failing or not answering many of our sends. So that the rest of the audience"
    " is not lost, they are tried one at a time. Sending picks up by itself when it recovers."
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
    pace = Pace.objects.filter(number=number).first() or Pace()
    until = pace.wait_until if pace.wait_until and pace.wait_until > now else None
    if until and pace.braked_at:
        return f"{SICK_PROVIDER} The next try is on {stamp(until)}."
    if until:
        return f"The provider has asked us to wait. Sending carries on by itself on {stamp(until)}."
    return SICK_PROVIDER if is_hanging(number, now) else ""


def hold_on(campaign: Campaign, now: datetime, policy: Policy | None = None) -> str:
    if campaign.state in (Campaign.State.DRAFT, Campaign.State.CANCELLED):
        return ""
    if campaign.state == Campaign.State.PAUSED:
        return campaign.pause_reason or "The campaign is paused. Resume it to carry on."
    return number_hold(campaign.number, now, policy) or Composer(campaign).hold
