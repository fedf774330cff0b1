"""The menu. Each person sees the pages that they may open.

A section is one item of the sidebar, and its pages are tabs. What is seldom opened is in Settings.
"""

from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from core.pages import page, render_page


class MenuItem(NamedTuple):
    title: str
    url_name: str
    permission: str
    about: str = ""  # Shown on the Settings page.

    @property
    def link(self) -> str:
        return reverse(self.url_name)


class Section(NamedTuple):
    title: str
    icon: str
    tabs: list[MenuItem]


def table(title: str, model: str, about: str = "") -> MenuItem:
    """An entry for a model's list in the admin."""
    app, name = model.split(".")
    return MenuItem(title, f"admin:{app}_{name}_changelist", f"{app}.view_{name}", about)


SECTIONS = [
    Section(
        "Home",
        "home",
        [
            MenuItem("Overview", "marketing:home", "campaigns.view_campaign"),
            MenuItem("Saturation", "marketing:saturation", "campaigns.view_campaign"),
        ],
    ),
    Section(
        "Campaigns",
        "campaign",
        [
            table("Campaigns", "campaigns.campaign"),
            table("Events", "campaigns.event"),
        ],
    ),
    Section(
        "Templates",
        "chat",
        [
            table("Templates", "campaigns.template"),
            MenuItem("Template results", "marketing:templates", "campaigns.view_campaign"),
        ],
    ),
    Section(
        "Inbox",
        "forum",
        [
            MenuItem("Conversations", "support:replies", "deliveries.view_reply"),
            MenuItem("Possible opt-outs", "optouts:reviews", "optouts.view_review"),
            table("Saved replies", "deliveries.savedreply"),
        ],
    ),
    Section(
        "People",
        "group",
        [
            table("Contacts", "contacts.contact"),
            MenuItem("Find a person", "support:person", "deliveries.view_delivery"),
            table("Imports", "contacts.import"),
            table("Join links", "campaigns.joinlink"),
        ],
    ),
    Section(
        "Segments",
        "filter_alt",
        [
            table("Segments", "contacts.segment"),
            table("Tags", "contacts.tag"),
        ],
    ),
    Section(
        "Opt-outs",
        "block",
        [
            table("Opt-outs", "optouts.consent"),
            table("Consent ledger", "optouts.consentevent"),
        ],
    ),
    Section(
        "Deliveries",
        "outbox",
        [
            MenuItem("Failed deliveries", "support:failures", "deliveries.review_delivery"),
            table("All deliveries", "deliveries.delivery"),
            table("Attempts", "deliveries.attempt"),
        ],
    ),
    Section("Health", "monitor_heart", [MenuItem("Health", "health", "deliveries.view_heartbeat")]),
]

SETTINGS = {
    "Sending": [
        table("WhatsApp numbers", "campaigns.number", "Connect a number, check it or pause it."),
        table("Sending policy", "campaigns.policy", "Quiet hours, your own cap, and pausing all."),
        table("Opt-out rules", "optouts.rule", "Which replies opt someone out."),
        table("Prices", "campaigns.price", "What Meta charges, so that results show a cost."),
        table("Test numbers", "campaigns.testrecipient", "The team's phones, for test sends."),
    ],
    "Team": [
        table("Users", "auth.user", "Who can sign in, and their roles."),
        table("Groups", "auth.group", "The permissions behind each role."),
        table("Audit log", "admin.logentry", "Who did what, and when."),
    ],
    "Your other tools": [
        table("API keys", "config.apikey", "Let your shop send contacts and sales."),
        table("Webhooks", "core.endpoint", "Tell your shop or CRM what happens here."),
    ],
    "You": [
        MenuItem(
            "Your jobs",
            "admin:core_job_changelist",
            "contacts.view_contact",
            "Large exports and changes that you started.",
        ),
    ],
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    """The menu as Unfold takes it. An item leads to its first page that the user may open."""
    here = _current(request)
    items = [
        {
            "title": section.title,
            "icon": section.icon,
            "link": tabs[0].link,
            "active": here in tabs,
        }
        for section in SECTIONS
        if (tabs := _allowed(request, section.tabs))
    ]
    if _allowed(request, _settings()):
        link = reverse("settings")
        active = request.path == link or here in _settings()
        items.append({"title": "Settings", "icon": "settings", "link": link, "active": active})
    return [{"items": items}]


def tabs(request: HttpRequest) -> list[MenuItem]:
    """The pages beside this one, if it is one of several in its section."""
    for section in SECTIONS:
        if any(entry.link == request.path for entry in section.tabs):
            allowed = _allowed(request, section.tabs)
            return allowed if len(allowed) > 1 else []
    return []


def is_in_settings(request: HttpRequest) -> bool:
    return _current(request) in _settings()


@page()
def settings_page(request: HttpRequest) -> HttpResponse:
    groups = {title: _allowed(request, entries) for title, entries in SETTINGS.items()}
    return render_page(request, "config/settings.html", "Settings", groups=groups)


def _settings() -> list[MenuItem]:
    return [entry for entries in SETTINGS.values() for entry in entries]


def _allowed(request: HttpRequest, entries: list[MenuItem]) -> list[MenuItem]:
    return [entry for entry in entries if request.user.has_perm(entry.permission)]


def _current(request: HttpRequest) -> MenuItem | None:
    """The entry whose page this is, or lies below."""
    # A campaign's own pages are not under its list's address.
    path = request.path.replace("/admin/results/", "/admin/campaigns/campaign/")
    entries = [*(entry for section in SECTIONS for entry in section.tabs), *_settings()]
    above = {link: entry for entry in entries if path.startswith(link := entry.link)}
    if path != reverse("admin:index"):
        above.pop(reverse("admin:index"), None)  # Every address starts with Home's.
    return above[max(above, key=len)] if above else None
