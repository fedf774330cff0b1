"""How the admin looks: Unfold's settings."""

from typing import Any

UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Reprise",
    "SITE_HEADER": "Reprise",
    "SITE_SYMBOL": "replay",
    "SITE_URL": None,
    "SHOW_VIEW_ON_SITE": False,
}
