"""How the admin looks: Unfold's settings."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse_lazy

# Every page has them all. Classes start with rp-, and their variants with is-.
STYLESHEETS = ("kit", "forms", "message", "contacts", "support", "reports")


def _file(name: str) -> Callable[[HttpRequest], str]:
    """A static file's address, which is not known until the settings have loaded."""
    return lambda request: static(name)


UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Reprise",
    "SITE_HEADER": "Reprise",
    "SITE_SUBHEADER": "WhatsApp campaigns",
    "SITE_URL": None,
    "SITE_ICON": _file("reprise/logo.svg"),
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": _file("reprise/logo.svg")}],
    "SHOW_VIEW_ON_SITE": False,
    "STYLES": [_file(f"reprise/{name}.css") for name in STYLESHEETS],
    "SCRIPTS": [_file("reprise/kit.js")],
    "BORDER_RADIUS": "8px",
    "COLORS": {
        "primary": {
            "50": "#f0fdfa",
            "100": "#ccfbf1",
            "200": "#99f6e4",
            "300": "#5eead4",
            "400": "#2dd4bf",
            "500": "#14a89a",
            "600": "#0b8277",
            "700": "#0f766e",
            "800": "#115e59",
            "900": "#134e4a",
            "950": "#042f2e",
        }
    },
    "ACCOUNT": {
        "navigation": [
            {"title": "Change password", "link": reverse_lazy("admin:password_change")},
            {"title": "Two-factor login", "link": reverse_lazy("two_factor:own")},
        ]
    },
    "SIDEBAR": {"navigation": "config.menu.sidebar"},
}
