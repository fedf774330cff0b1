"""Tracked links. A token names a row and carries its own signature, so none is stored."""

import re
from enum import StrEnum
from hashlib import blake2b
from hmac import compare_digest
from typing import NamedTuple

from django.conf import settings
from django.utils.http import base36_to_int, int_to_base36

from campaigns.models import Campaign
from optouts import keyring

# 62 bits, in letters and digits only: WhatsApp leaves closing punctuation out of a link.
_SIGNATURE_LENGTH = 12
_TOKEN = re.compile(rf"([ds])([0-9a-z]{{1,12}})[0-9a-z]{{{_SIGNATURE_LENGTH}}}")


class LinkKind(StrEnum):
    DELIVERY = "d"
    SAMPLE = "s"


class Link(NamedTuple):
    names: LinkKind
    pk: int


def link_for(delivery_id: int) -> str:
    """One person's link in one campaign."""
    return _address(Link(LinkKind.DELIVERY, delivery_id))


def sample_link(campaign: Campaign) -> str:
    """For previews and test sends: it leads where the real ones do, and counts nothing."""
    return _address(Link(LinkKind.SAMPLE, campaign.pk or 0))


def read(token: str) -> Link | None:
    """What a token names, if it is one of ours."""
    if not (match := _TOKEN.fullmatch(token)):
        return None
    link = Link(LinkKind(match[1]), base36_to_int(match[2]))
    return link if compare_digest(token, _token(link)) else None


def _address(link: Link) -> str:
    return f"{settings.PUBLIC_URL}/l/{_token(link)}"


def _token(link: Link) -> str:
    name = link.names + int_to_base36(link.pk)
    # The workspace's key outlives a change of SECRET_KEY, as links in people's chats must.
    signed = blake2b(keyring.digest(f"link:{name}").encode(), digest_size=16).digest()
    signature = int_to_base36(int.from_bytes(signed) % 36**_SIGNATURE_LENGTH)
    return name + signature.zfill(_SIGNATURE_LENGTH)
