"""The sandbox's log of send requests."""

import json
from dataclasses import dataclass
from datetime import datetime

from whatsapp.values import Json


@dataclass(slots=True)
class Request:
    n: int  # From 1, in order of arrival.
    at: datetime  # On the sandbox's clock.
    tick: float  # On `time.monotonic()`, for measuring rates.
    number_id: str
    endpoint: str
    raw: bytes
    to: str = ""  # The person's canonical phone, however they were addressed.
    template: str = ""
    language: str = ""
    callback: str = ""
    category: str = ""  # As Meta prices it: marketing, marketing_lite, utility, service...
    message_id: str = ""  # Only if it was taken.
    code: int | None = None  # What it was refused with, or later failed with.
    delivered: bool = False  # It has arrived, or will.

    @property
    def taken(self) -> bool:
        return bool(self.message_id)

    @property
    def marketing(self) -> bool:
        return self.category.startswith("marketing")

    @property
    def body(self) -> Json:
        body: Json = json.loads(self.raw or "{}")
        return body

    @property
    def text(self) -> str:
        """The words of a free-text message."""
        return str(self.body.get("text", {}).get("body", ""))

    def summary(self) -> Json:
        plain = ("n", "tick", "number_id", "endpoint", "to", "template", "language", "callback")
        result = ("category", "message_id", "taken", "code", "delivered")
        return {"at": self.at.isoformat()} | {name: getattr(self, name) for name in plain + result}
