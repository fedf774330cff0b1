"""The requests that a triggered campaign needs from the shop, to hand to its developer."""

import json
import shlex
from typing import Any

from django.conf import settings

from campaigns.messages.event_values import keys_used
from campaigns.messages.versions import Version
from campaigns.models import Campaign

# Reserved for fiction, so a line that is run as it stands reaches nobody.
NOBODY = "+15555550100"


def needed(campaign: Campaign, versions: list[Version]) -> dict[str, str]:
    """A curl line for each event that the campaign names, with all that its message uses."""
    lines = {}
    if campaign.on_event:
        more: dict[str, Any] = {}
        if keys := keys_used(campaign):
            more["values"] = {key: f"Example {key}" for key in keys}
        if any(version.uses_link for version in versions):
            more["link"] = "https://shop.example/1001"
        lines["To start it"] = _curl(campaign.on_event, **more)
    if campaign.cancel_on:
        sale = {"amount": "1499.00"}
        lines["To cancel it. With an amount, this counts as a sale"] = _curl(
            campaign.cancel_on, values=sale
        )
    return lines


def _curl(name: str, **more: Any) -> str:
    body = {"idempotency_key": f"{name}-1001", "name": name, "phone": NOBODY, **more}
    return (
        f"curl {shlex.quote(f'{settings.PUBLIC_URL}/api/v1/events')} \\\n"
        '  -H "Authorization: Bearer $REPRISE_KEY" \\\n'
        '  -H "Content-Type: application/json" \\\n'
        f"  -d {shlex.quote(json.dumps(body, ensure_ascii=False))}"
    )
