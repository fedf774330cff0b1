"""What the provider can answer."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True, slots=True)
class Accepted:
    """The provider took the message. That is no proof of delivery."""

    message_id: str
    wa_id: str = ""  # The person's phone as WhatsApp knows it, made a canonical address.
    user_id: str = ""
    held: bool = False  # For pacing: Meta sends it later, or drops it by webhook.


@dataclass(frozen=True, slots=True)
class Refused:
    """The provider said no, so nothing went out."""

    code: int | None
    detail: str = ""
    trace_id: str = ""
    retry_after: timedelta | None = None  # How long the provider asked us to stay away.


@dataclass(frozen=True, slots=True)
class NotSent:
    """No connection was made, so the request never left."""

    detail: str = ""


@dataclass(frozen=True, slots=True)
class NoAnswer:
    """The message may have gone out. It must never be resent automatically."""

    detail: str = ""


Result = Accepted | Refused | NotSent | NoAnswer


@dataclass(frozen=True, slots=True)
class NumberInfo:
    display_phone: str  # E.164, or "" if the provider gave none.
    name: str
    quality: str
    rate: int | None  # Messages a second; None if the provider did not say.
    messaging_limit: int | None  # People a day; None is unlimited.
    status: str
    limit_known: bool = True


class ProviderError(Exception):
    """A management call failed. `code` is Meta's, or None if it gave none."""

    def __init__(self, code: int | None, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
