"""Who may open each address under /admin/. An address that is not in the table fails a test."""

import re
from io import BytesIO
from urllib.parse import urljoin

import pytest
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, resolve, reverse
from django.utils import timezone
from django_q.models import OrmQ, Schedule, Task
from django_q.tasks import async_task

from campaigns.models import Campaign, Event, Media, Policy, Price
from config.api import keys
from config.menu import SECTIONS, SETTINGS
from contacts.imports import uploads
from contacts.tagging import RemoveTag
from core import audit, batches
from core.models import Endpoint
from deliveries.models import SavedReply
from deliveries.rules.outcomes import Outcome
from optouts.keywords import reviews
from optouts.models import Consent, ConsentEvent, Review, Rule
from tests.factories.campaigns import CampaignFactory, JoinLinkFactory, TestRecipientFactory
from tests.factories.contacts import SegmentFactory
from tests.factories.deliveries import AttemptFactory, DeliveryFactory, ReplyFactory
from tests.factories.users import UserFactory

pytestmark = pytest.mark.django_db

ROLES = ("Marketer", "Support", "Admin", "No role")
PEOPLE = b"phone,name\n+919000000001,Asha Rao\n"
NOBODY = frozenset()
ADMIN = frozenset({"Admin"})
MARKETER = ADMIN | {"Marketer"}
SUPPORT = ADMIN | {"Support"}
TEAM = MARKETER | SUPPORT
SIGNED_IN = TEAM | {"No role"}


def each(prefix, names):
    return [prefix + name for name in names.split()]


READ, WRITE = "changelist change", "add delete"
LOGS = ["admin_logentry", *each("django_q_", "failure success schedule ormq")]
WITH_HISTORY = [
    "deliveries_savedreply",
    "auth_user",
    *each("campaigns_", "joinlink price testrecipient"),
    *each("contacts_", "contact tag"),
    *each("optouts_", "consent consentevent rule"),
]
ACCESS = {
    SIGNED_IN: [
        "marketing:home",
        *each("two_factor:", "own login"),
        "settings",
        "admin:core_job_changelist",
        *each("admin:", "index logout password_change password_change_done jsi18n search"),
    ],
    TEAM: [
        *each("contacts:", "list count edit proof"),
        "optouts:list",
        *each("admin:contacts_contact_", READ),
        *each("admin:optouts_consent_", READ),
        "support:person",
        *each("admin:deliveries_delivery_", "changelist change"),
    ],
    MARKETER: [
        *each("marketing:", "campaigns campaign check check_people test switch offer duplicate"),
        *each("marketing:", "attention outside"),
        *each("marketing:", "launch pause resume cancel people export tag saturation templates"),
        *each(
            "marketing:", "retry_timing discard back_to_draft follow_up figures campaign_figures"
        ),
        *each("campaigns:", "new edit values count preview picture trigger"),
        *each("contacts:", "add export retag"),
        *each("admin:core_job_", "change download stop"),
        "admin:contacts_contact_add",
        *each("corrections:", "phone delete"),
        *each("contacts:", "segments segment new_segment preview segment_count delete_segment"),
        *each("admin:contacts_segment_", "changelist add change"),
        *each("admin:contacts_import_", "changelist add change columns preview act rejected"),
        "admin:contacts_import_encoding",
        *each("admin:contacts_tag_", f"{READ} {WRITE}"),
        *each("admin:campaigns_campaign_", "changelist add change export"),
        *each("admin:campaigns_event_", READ),
        *each("admin:campaigns_joinlink_", f"{READ} {WRITE} qr"),
        *each("admin:campaigns_template_", "changelist add change preview sync"),
        *each("admin:campaigns_testrecipient_", READ),
    ],
    SUPPORT: [
        *each("support:", "failures cause act opt_out clear_undeliverable template"),
        *each("support:", "replies answer done reopen assign mark_read attachment"),
        *each("support:", "offer stop_offer"),
        *each("admin:deliveries_savedreply_", f"{READ} {WRITE}"),
        *each("admin:deliveries_attempt_", "changelist change"),
        "contacts:opt_out",
        *each("optouts:", "ledger reviews decide"),
        *each("admin:optouts_consentevent_", READ),
    ],
    ADMIN: [
        "two_factor:require",
        "health_release",
        "health",
        "support:erase",
        "marketing:release",
        *(f"admin:{table}_history" for table in [*LOGS, *WITH_HISTORY]),
        *each("optouts:", "export try"),
        *each("contacts:opt_out_", "import preview act"),
        *each("admin:optouts_rule_", f"{READ} {WRITE}"),
        *each("admin:campaigns_number_", "changelist add change edit check pause resume retire"),
        *each("admin:campaigns_policy_", "changelist switch"),
        *each("admin:campaigns_price_", f"{READ} {WRITE}"),
        *each("admin:campaigns_testrecipient_", WRITE),
        *each("admin:auth_user_", f"{READ} add password_change"),
        *each("admin:config_apikey_", "changelist add revoke"),
        *each("admin:core_endpoint_", f"{READ} {WRITE} edit test replay rotate"),
        *each("admin:core_endpoint_", "switch_on switch_off"),
        *(name for table in LOGS for name in each(f"admin:{table}_", READ)),
    ],
    NOBODY: [
        "admin:auth_user_delete",
        *each("admin:deliveries_delivery_", WRITE),
        *each("admin:deliveries_attempt_", WRITE),
        *each("admin:campaigns_event_", WRITE),
        "admin:contacts_contact_delete",
        *each("admin:optouts_consent_", WRITE),
        *each("admin:optouts_consentevent_", WRITE),
        *each("admin:auth_group_", f"{READ} {WRITE} history"),
        *(name for table in LOGS for name in each(f"admin:{table}_", WRITE)),
    ],
}
ALLOWED = {name: roles for roles, names in ACCESS.items() for name in names}
# Django's own: open to all, or answering only with what the user may view.
SELF_GUARDED = set(each("admin:", "login app_list autocomplete view_on_site"))

FILES = ("export", "figures")
MENUS = {
    "Marketer": "Home Campaigns Templates People Segments Opt-outs Deliveries Settings",
    "Support": "Inbox People Opt-outs Deliveries Settings",
    "Admin": "Home Campaigns Templates Inbox People Segments Opt-outs Deliveries Health Settings",
    "No role": "",
}


def admin_patterns(patterns=None, route="", namespace=""):
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from admin_patterns(pattern.url_patterns, route + str(pattern.pattern), inner)
        elif (route + str(pattern.pattern)).startswith("admin/"):
            yield pattern.name and namespace + pattern.name, pattern


@pytest.fixture
def addresses():
    """Each name in the table with its address, on a workspace that has one of everything."""
    now = timezone.now()
    Policy.load()
    campaign = CampaignFactory()
    running = CampaignFactory(
        state=Campaign.State.RUNNING, launched_at=now, starts_at=now, offer_ends_at=now
    )
    delivery = DeliveryFactory(campaign=running, outcome=Outcome.FAILED, error_code=131000)
    attempt = AttemptFactory(delivery=delivery)
    ReplyFactory(contact=delivery.contact, number=campaign.number)
    reviews.ask(delivery.contact.phone, text="stop it or not", at=now, message_id="wamid.1")
    user = UserFactory(role="Support")
    audit.log(user, campaign, "Did something.")
    async_task("math.floor", 1)
    tasks = [
        Task.objects.create(id=f"task{ok}", func="math.floor", started=now, stopped=now, success=ok)
        for ok in (False, True)
    ]
    rows = {
        "health_release": 1,
        "support:attachment": 1,
        "admin:deliveries_savedreply": SavedReply.objects.create(title="Hello", text="Hi").pk,
        "marketing:": campaign.slug,
        "campaigns:edit": campaign.slug,
        "campaigns:picture": Media.objects.create(content_type="image/png", size=1, data=b"x").pk,
        "corrections:": delivery.contact.pk,
        "contacts:edit": delivery.contact.pk,
        "contacts:": SegmentFactory().pk,
        "optouts:decide": Review.objects.get().pk,
        "admin:admin_logentry": LogEntry.objects.first().pk,
        "admin:auth_group": Group.objects.first().pk,
        "admin:auth_user": user.pk,
        "admin:campaigns_campaign": campaign.pk,
        "admin:deliveries_attempt": attempt.pk,
        "admin:deliveries_delivery": delivery.pk,
        "admin:campaigns_event": Event.objects.create(name="paid", at=now, received_at=now).pk,
        "admin:campaigns_joinlink": JoinLinkFactory(number=campaign.number).pk,
        "admin:campaigns_number": campaign.number.pk,
        "admin:campaigns_price": Price.objects.create(category="MARKETING", amount=1).pk,
        "admin:campaigns_template": campaign.template.pk,
        "admin:campaigns_testrecipient": TestRecipientFactory().pk,
        "admin:config_apikey": keys.issue(user, name="Shop", scopes=["read"])[0].pk,
        "admin:contacts_contact": delivery.contact.pk,
        "admin:optouts_consent_": Consent.objects.first().pk,
        "admin:optouts_consentevent": ConsentEvent.objects.first().pk,
        "admin:contacts_import": uploads.receive(BytesIO(PEOPLE), "people.csv", user).pk,
        "admin:contacts_segment": SegmentFactory().pk,
        "admin:contacts_tag": campaign.tag.pk,
        "admin:core_endpoint": Endpoint.objects.create(types=[], created_at=now).pk,
        "admin:core_job": batches.start(
            RemoveTag(campaign.tag.pk), [1], user, permissions=["contacts.change_contact"]
        ).pk,
        "admin:django_q_failure": tasks[0].pk,
        "admin:django_q_success": tasks[1].pk,
        "admin:django_q_ormq": OrmQ.objects.first().pk,
        "admin:django_q_schedule": Schedule.objects.first().pk,
        "admin:optouts_rule": Rule.objects.first().pk,
    }

    def address(name, pattern):
        if not pattern.pattern.regex.groups:
            return reverse(name)
        return reverse(name, args=[next(v for k, v in rows.items() if name.startswith(k))])

    return [(name, address(name, p)) for name, p in admin_patterns() if name in ALLOWED]


def sign_in(client, role):
    client.force_login(UserFactory(role=role if role != "No role" else None))


def is_kept_out(client, url):
    """A button's address leads to its page, and a preview's to the dashboard."""
    response = client.get(url)
    if response.status_code in (301, 302):
        return response.url == "/admin/" or is_kept_out(client, urljoin(url, response.url))
    return response.status_code == 403


def test_the_table_lists_every_admin_address():
    assert {name for name, _ in admin_patterns() if name} - SELF_GUARDED == set(ALLOWED)
    # Django's redirects and its catch-all have no name. Ours must have one, to be in the table.
    unnamed = {pattern.callback.__module__ for name, pattern in admin_patterns() if not name}
    assert all(module.startswith("django.") for module in unnamed)


def test_walking_every_address_logs_no_error(client, addresses, caplog):
    sign_in(client, "Admin")
    urls = [url for _, url in addresses]
    apps = {model._meta.app_label for model in admin.site._registry} | {"nothing"}
    urls += [f"/admin/{app}/" for app in apps]
    urls += ["/admin/autocomplete/", "/admin/r/1/1/", "/admin/login/"]
    with caplog.at_level("DEBUG", "django.request"):
        failed = [url for url in urls if client.get(url).status_code >= 500]
    assert failed == []
    assert "KeyError" not in caplog.text
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


def test_a_stranger_is_sent_to_sign_in(client, addresses):
    for name, url in addresses:
        for request in (client.get, client.post):
            leads_to = reverse("admin:index" if name == "admin:logout" else "admin:login")
            assert request(url).url.startswith(leads_to), name


@pytest.mark.parametrize("role", ROLES)
def test_a_role_opens_its_own_addresses_and_no_others(client, addresses, role):
    sign_in(client, role)
    wrong = {}
    with CaptureQueriesContext(connection) as queries:
        for name, url in addresses:
            if role in ALLOWED[name]:
                # 400 and 404 come after the permission check, from an action with no input.
                if client.get(url).status_code == 403:
                    wrong[name] = "refused"
            elif not is_kept_out(client, url):
                wrong[name] = "shown"
            elif client.post(url).status_code != 403:
                wrong[name] = "accepted"
    assert wrong == {}
    writes = [q["sql"] for q in queries if q["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
    # An export is a GET, and goes in the audit log. A two-factor key on offer is in the session.
    assert [sql for sql in writes if not re.search("django_(admin_log|session)", sql)] == []


@pytest.mark.parametrize("role", ROLES)
def test_a_role_sees_its_own_menu_and_no_link_that_it_cannot_follow(client, addresses, role):
    sign_in(client, role)
    (menu,) = client.get("/admin/", follow=True).context["sidebar_navigation"]
    assert [item["title"] for item in menu["items"]] == MENUS[role].split()

    linked = set(reached_by_clicking(client))
    assert {name for name in linked - SELF_GUARDED if role not in ALLOWED[name]} == set()
    # Every list, and every page of the menu, is within three clicks of signing in.
    entries = [*(s.tabs for s in SECTIONS), *SETTINGS.values()]
    pages = {entry.url_name for some in entries for entry in some}
    pages |= {name for name in ALLOWED if name.endswith("_changelist")}
    theirs = {name for name in pages if role in ALLOWED.get(name, ())} - {"marketing:home"}
    assert role == "No role" or theirs - linked == set()


def reached_by_clicking(client):
    """The name of each address that is linked from the first page, or within two more clicks."""
    found, opened = {}, set()
    for _ in range(3):
        paths = {path for name, path in found.items() if not name.endswith(FILES)} or {"/admin/"}
        for path in paths - opened:
            html = getattr(client.get(path, follow=True), "content", b"").decode(errors="ignore")
            links = re.findall(r'href="(/admin/[^"#?]*)', html)
            found = {resolve(link).view_name: link for link in links} | found
        opened |= paths
    return found


def test_every_form_that_edits_a_row_carries_what_it_showed(admin_client, addresses):
    edits = ("_change", "edit", ":phone", "policy_changelist")
    pages = {
        name: admin_client.get(url).text
        for name, url in addresses
        if name.endswith(edits) and "password" not in name
    }
    guarded = {
        (name, 'name="shown"' in form)
        for name, html in pages.items()
        for form in re.findall(r'<form[^>]* method="post".*?</form>', html, re.DOTALL)
        if re.search(r'<(textarea|select|input type="(text|number|tel|checkbox)")', form)
    }
    assert ("admin:campaigns_price_change", True) in guarded
    assert [name for name, is_guarded in guarded if not is_guarded] == []


def test_no_address_answers_a_get_with_an_error(admin_client, addresses):
    statuses = {name: admin_client.get(url).status_code for name, url in addresses}
    assert [name for name, status in statuses.items() if status == 405] == []
