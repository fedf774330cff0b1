"""A business's sending number, as the sandbox's Meta knows it."""

import time
from dataclasses import dataclass, field
from typing import Literal

from whatsapp.sandbox.errors import require
from whatsapp.values import Json


@dataclass
class BusinessNumber:
    """Any of these may be changed while the sandbox runs."""

    phone_number_id: str = "200000000000001"
    account_id: str = "100000000000001"
    display_phone: str = "+918000000001"
    name: str = "Sandbox Shop"
    token: str = "sandbox-token"
    webhook_secret: str = "sandbox-secret"
    verify_token: str = "sandbox-verify"

    provider: str = "meta"
    kapso_format: Literal["v2", "v1", "raw"] = "v2"
    batch: int = 1  # The most events in one webhook body.
    limit_code: int = 131049  # A legacy gateway says 131026 or 1026.
    envelope: bool = True  # A legacy gateway sends none.

    quality: str = "GREEN"
    status: str = "CONNECTED"
    tier: str = "TIER_UNLIMITED"
    rate: int = 1000  # Reported as Meta's levels: 20, 80 or 1,000.
    enforce_rate: bool = False
    refused_fields: list[str] = field(default_factory=list)  # As another API version would.
    marketing_api_only: bool = False  # `/messages` then refuses marketing with 131063.
    onboarded: bool = True  # For the Marketing Messages API.

    _spent: float = field(default=0, init=False, repr=False)
    _spent_at: float = field(default=0, init=False, repr=False)

    def describe(self, fields: str = "") -> Json:
        known = {
            "id": self.phone_number_id,
            "display_phone_number": f"{self.display_phone[:3]} {self.display_phone[3:]}",
            "verified_name": self.name,
            "quality_rating": self.quality,
            "status": self.status,
            "throughput": {"level": "HIGH" if self.rate >= 1000 else "STANDARD"},
            "is_on_biz_app": self.rate <= 20,
            "whatsapp_business_manager_messaging_limit": self.tier,
            "messaging_limit_tier": self.tier,
        }
        asked = ["id", *fields.split(",")] if fields else list(known)
        for name in asked:
            require(name in known and name not in self.refused_fields, 100, f"No field {name}.")
        return {name: known[name] for name in asked}

    def admits_another(self) -> bool:
        """A leaky bucket that holds one second of sends. It runs on real time, not the clock."""
        if not self.enforce_rate:
            return True
        now = time.monotonic()
        self._spent = max(0, self._spent - (now - self._spent_at) * self.rate)
        self._spent_at = now
        if self._spent + 1 > self.rate:
            return False
        self._spent += 1
        return True
