import re
from io import StringIO

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command

from config.api import keys
from config.api.models import ApiKey
from tests.factories.users import UserFactory

PAGE = "/admin/config/apikey/"


def apikey(*args):
    call_command("apikey", *args, stdout=(out := StringIO()))
    return out.getvalue()


def test_the_command_prints_a_read_only_key_and_nothing_else(db):
    printed = apikey("create", "Web shop")

    assert re.fullmatch(r"rp_\w{48}\n", printed)
    assert keys.find(printed.strip()).scopes == ["read"]


def test_the_key_itself_is_stored_nowhere(db):
    secret = apikey("create", "Web shop", "--scope", "optins", "--scope", "contacts").strip()

    assert ApiKey.objects.get().scopes == ["contacts", "optins"]
    assert secret[11:] not in str([*ApiKey.objects.values(), *LogEntry.objects.values()])


def test_the_command_lists_and_revokes(db):
    secret = apikey("create", "Web shop").strip()
    prefix, scopes, name = apikey("list").strip().split("\t")

    apikey("revoke", prefix)

    assert (scopes, name, keys.find(secret), apikey("list")) == ("read", "Web shop", None, "")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["create", "Shop", "--scope", "root"], "no scope 'root'"),
        (["create", " "], "needs a name"),
        (["create", "\udcff"], "needs a name"),
        (["create", "Shop", "--per-minute", "0"], "requests a minute"),
        (["revoke", "rp_nothing"], "No key in use"),
    ],
)
def test_the_command_names_what_is_wrong(db, args, words):
    with pytest.raises(CommandError, match=words):
        apikey(*args)


@pytest.mark.parametrize("role", ["Marketer", "Support"])
def test_only_an_admin_handles_keys(db, client, role):
    key, secret = keys.issue("tests", "Web shop")
    client.force_login(UserFactory(role=role))

    assert client.get(PAGE).status_code == 403
    assert client.post(f"{PAGE}add/", {"name": "Mine", "scopes": "read"}).status_code == 403
    assert client.post(f"{PAGE}{key.pk}/revoke/").status_code == 403
    assert keys.find(secret) == ApiKey.objects.get()


def test_following_a_link_revokes_nothing(admin_client):
    key, secret = keys.issue("tests", "Web shop")

    assert admin_client.get(f"{PAGE}{key.pk}/revoke/").status_code == 302
    assert keys.find(secret)


def test_an_admin_makes_a_key_sees_it_once_and_revokes_it(sign_in):
    page = sign_in(UserFactory(role="Admin"))
    page.goto(PAGE)
    page.get_by_role("link", name="New key").click()
    page.get_by_label("Name").fill("Web shop <b>")
    page.get_by_label("Report conversions").check()
    page.get_by_role("button", name="Create the key").click()
    secret = page.locator("#secret").inner_text()
    assert keys.find(secret).scopes == ["read", "conversions"]

    page.get_by_role("link", name="API reference").click()
    page.get_by_text("/api/v1/conversions").wait_for()

    page.goto(PAGE)
    assert secret not in page.content()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke Web shop <b>").click()
    page.get_by_text("no longer works").wait_for()
    assert keys.find(secret) is None
