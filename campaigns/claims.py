"""Claim links. One opens a chat with a text that asks for a campaign's offer.

The text ends in a reference: the campaign's id, then check digits made from the words before it.
So it outlives a change of name, and a message that was reworded is no claim.
"""

import re
from zlib import crc32

from django.utils.text import Truncator

from campaigns.models import Campaign
from optouts.keywords.phrases import gist

LONGEST_NAME = 60
REFERENCE = re.compile(r"(.+ ref) ([0-9]{1,12})([0-9]{5})")


def claim_link(campaign: Campaign) -> str:
    """The same for everyone. Blank until the provider has told us the number's phone."""
    number = campaign.number
    return number.chat_link(claim_text(campaign)) if number.display_phone else ""


def claim_text(campaign: Campaign) -> str:
    words = f"Send me the offer: {Truncator(campaign.name).chars(LONGEST_NAME)} (ref"
    return f"{words} {campaign.pk}{_check_digits(' '.join(gist(words)), campaign.pk)})"


def claimed_id(text: str) -> int | None:
    """The id of the campaign whose claim text this whole message is."""
    found = REFERENCE.fullmatch(" ".join(gist(text)))
    if found and found[3] == _check_digits(found[1], int(found[2])):
        return int(found[2])
    return None


def _check_digits(words: str, campaign_id: int) -> str:
    return f"{crc32(f'{campaign_id} {words}'.encode()) % 100_000:05}"
