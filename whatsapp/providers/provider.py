from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from whatsapp.events import Event
from whatsapp.meanings import Meaning
from whatsapp.values import Json


@dataclass(frozen=True, kw_only=True)
class Provider:
    """How one way to reach the Cloud API differs from the others."""

    name: str  # Stored with each number, in 10 characters at most, and in the webhook address.
    label: str

    # Requests
    api_url: str
    token_header: str
    token_prefix: str = ""
    # The code of a refusal that has none of Meta's, from its HTTP status, name and words.
    refusal_code: Callable[[int, str, str], int | None] = lambda status, name, words: None
    errors: Mapping[int, Meaning] = field(default_factory=dict)
    deferred_errors: Mapping[int, Meaning] = field(default_factory=dict)  # With a Retry-After.

    # Files that people send. Beside the API's own host, they are fetched only from these domains.
    media_domains: Sequence[str] = ()
    signed_media_link: str = ""  # The key of a link that needs no token, if it gives one.

    # Webhooks. Bodies in Meta's format are read whoever sends them.
    signature_header: str
    signature_prefix: str = ""
    handshake: bool = False  # It checks the address with a GET that carries the verify token.
    event_header: str = ""
    standby_event: str = ""
    read_events: Callable[[Json, str], Iterable[Event]] | None = None
    may_be_personal: Callable[[bytes, str], bool] = lambda body, event_name: False

    # What the pages say
    token_hint: str
    secret_hint: str
    wrong_secret_advice: str
    webhook_steps: Sequence[str]  # HTML.
    sample_advice: str = ""  # What to do instead, if it cannot take a template's sample file.
    plan_limits_rate: bool = False  # To less than the rate that Meta reports.
