"""What a webhook can say, in the same words for every provider.

Absent text is "" and an absent time is None. Text is safe to store: it holds no NUL and no lone
surrogate. Ids are at most 255 characters, and phones are as `phones.from_wa_id` gives them.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

StatusName = Literal["sent", "delivered", "read", "failed"]


@dataclass(frozen=True, slots=True)
class Status:
    """News of a message that a business sent."""

    number_id: str
    message_id: str
    status: StatusName
    at: datetime | None = None
    phone: str = ""
    user_id: str = ""
    callback: str = ""
    error_code: int | None = None
    error_detail: str = ""
    free: bool = False
    marketing: bool = False  # By its price's category, which only some statuses have.


@dataclass(frozen=True, slots=True)
class Ad:
    """The click-to-WhatsApp ad, or boosted post, that opened a chat."""

    id: str = ""
    headline: str = ""
    url: str = ""


@dataclass(frozen=True, slots=True)
class File:
    """A photo, recording, video, document or sticker, which the provider holds under `id`."""

    id: str = ""
    content_type: str = ""
    name: str = ""


@dataclass(frozen=True, slots=True)
class Place:
    latitude: float
    longitude: float
    name: str = ""
    address: str = ""


@dataclass(frozen=True, slots=True)
class Message:
    """A person wrote. `kind` is Meta's type; `text` is the body, caption, label or emoji."""

    number_id: str
    message_id: str
    at: datetime | None = None
    phone: str = ""
    user_id: str = ""
    name: str = ""
    kind: str = "text"
    text: str = ""
    payload: str = ""
    context_id: str = ""
    ad: Ad | None = None
    file: File | None = None
    place: Place | None = None
    backfill: bool = False  # Copied from the chat's history.
    standby: bool = False  # Written in a thread that another app answers.


@dataclass(frozen=True, slots=True)
class Preference:
    """A person stopped or resumed marketing with WhatsApp's own switch."""

    number_id: str
    at: datetime | None
    phone: str
    user_id: str
    stopped: bool


@dataclass(frozen=True, slots=True)
class Signup:
    """A person opted in through one of the business's WhatsApp sign-up links."""

    number_id: str
    at: datetime | None
    phone: str
    user_id: str
    signup_id: str = ""


@dataclass(frozen=True, slots=True)
class IdentityChange:
    """A person changed number. `old` and `new` are phones, or user ids where no phone is given."""

    number_id: str
    at: datetime | None
    old: str
    new: str
    old_user_id: str = ""
    new_user_id: str = ""


@dataclass(frozen=True, slots=True)
class TemplateChange:
    """Meta changed a template. What the webhook did not mention is ""."""

    account_id: str
    at: datetime | None = None
    template_id: str = ""
    name: str = ""
    language: str = ""  # Spelled as in sends: en_US.
    status: str = ""  # Upper case. Some are events rather than states, such as REINSTATED.
    category: str = ""  # The one in force now, never one that is only announced.
    quality: str = ""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class AccountChange:
    """Meta changed an account, or the one number of it that `display_phone` names."""

    account_id: str
    at: datetime | None = None
    event: str = ""  # Meta's word, such as ACCOUNT_RESTRICTION or THROUGHPUT_UPGRADE.
    display_phone: str = ""
    blocked: bool | None = None  # True: campaigns cannot go. False: lifted. None: no word on it.
    detail: str = ""  # A sentence for the team, whenever `blocked` is not None.
    limit_changed: bool = False
    messaging_limit: int | None = None  # If `limit_changed`; None is unlimited.


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A body, or a part of one, that should have been an event and could not be read."""

    reason: str
    excerpt: str


Personal = Message | Preference | Signup | IdentityChange
Event = Status | Personal | TemplateChange | AccountChange | Unreadable
