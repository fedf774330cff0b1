"""The sidebar, arranged by who does the work. Each person sees the entries that they may open."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse


class Entry(NamedTuple):
    title: str
    icon: str
    url_name: str
    permission: str


def table(title: str, icon: str, model: str) -> Entry:
    """An entry for a model's list in the admin."""
    app, name = model.split(".")
    return Entry(title, icon, f"admin:{app}_{name}_changelist", f"{app}.view_{name}")


SECTIONS = {
    "Marketing": [
        Entry("Home", "home", "marketing:home", "campaigns.view_campaign"),
        table("Campaigns", "campaign", "campaigns.campaign"),
        table("Templates", "chat", "campaigns.template"),
        Entry("Template results", "leaderboard", "marketing:templates", "campaigns.view_campaign"),
        Entry("Saturation", "monitoring", "marketing:saturation", "campaigns.view_campaign"),
        table("Test numbers", "science", "campaigns.testrecipient"),
    ],
    "Support": [
        Entry("Failed deliveries", "report", "support:failures", "deliveries.review_delivery"),
        Entry("Look up a person", "person_search", "support:person", "deliveries.review_delivery"),
        table("Attempts", "send", "deliveries.attempt"),
        Entry("Replies", "forum", "support:replies", "deliveries.view_reply"),
        Entry("Possible opt-outs", "rule", "optouts:reviews", "optouts.view_review"),
    ],
    "People": [
        table("Contacts", "group", "contacts.contact"),
        table("Imports", "upload_file", "contacts.import"),
        table("Join links", "qr_code", "campaigns.joinlink"),
        Entry("Segments", "filter_alt", "contacts:segments", "contacts.view_segment"),
        table("Tags", "sell", "contacts.tag"),
        table("Opt-outs", "block", "optouts.consent"),
        table("Consent ledger", "verified_user", "optouts.consentevent"),
        table("Deliveries", "outbox", "deliveries.delivery"),
        Entry("Your jobs", "pending_actions", "admin:core_job_changelist", "contacts.view_contact"),
    ],
    "Set-up": [
        table("WhatsApp numbers", "call", "campaigns.number"),
        table("Sending policy", "tune", "campaigns.policy"),
        table("Opt-out rules", "spellcheck", "optouts.rule"),
        table("Prices", "payments", "campaigns.price"),
    ],
    "Workspace": [
        Entry("Health", "monitor_heart", "health", "deliveries.view_heartbeat"),
        table("Users", "badge", "auth.user"),
        table("Groups", "groups", "auth.group"),
        table("API keys", "key", "config.apikey"),
        table("Audit log", "history", "admin.logentry"),
    ],
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    """The menu as Unfold takes it."""
    sections = {title: _items(request, entries) for title, entries in SECTIONS.items()}
    # A campaign's own pages are not under its list's address.
    path = request.path.replace("/admin/results/", "/admin/campaigns/campaign/")
    # Every address starts with Home's, so only the longest match is the page that we are on.
    here = [i for items in sections.values() for i in items if path.startswith(i["link"])]
    current = max(here, key=lambda item: len(item["link"]), default=None)
    if current and (current["link"] != reverse("admin:index") or path == current["link"]):
        current["active"] = True
    return [{"title": title, "items": items} for title, items in sections.items()]


def _items(request: HttpRequest, entries: list[Entry]) -> list[dict[str, Any]]:
    return [
        {"title": entry.title, "icon": entry.icon, "link": reverse(entry.url_name), "active": False}
        for entry in entries
        if request.user.has_perm(entry.permission)
    ]
