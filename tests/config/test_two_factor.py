import re
from base64 import b32decode
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from django_otp.oath import totp

from config.api import keys
from config.two_factor import authenticators
from config.two_factor.models import Authenticator
from optouts import keyring
from tests.config.test_access import admin_patterns
from tests.factories.users import PASSWORD, UserFactory

OWN, LOGIN, REQUIRE = (reverse(f"two_factor:{name}") for name in ("own", "login", "require"))
PAGE = reverse("admin:password_change")


@pytest.fixture(autouse=True)
def wait(db, time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    return lambda seconds: time_machine.shift(timedelta(seconds=seconds))


def with_password(user):
    client = Client()
    client.force_login(user)
    return client


def is_let_in(client):
    return client.get(PAGE).status_code == 200


class Phone:
    """Sets itself up from the page, and keeps the recovery codes."""

    def __init__(self, client, url=OWN):
        self.key = client.get(url).context["key"].replace(" ", "")
        self.recovery_codes = client.post(url, {"code": self.code}).context["codes"]

    @property
    def code(self):
        return f"{totp(b32decode(self.key)):06}"


@pytest.fixture
def user(client):
    client.force_login(user := UserFactory(role="Admin"))
    return user


@pytest.fixture
def phone(client, user, wait):
    phone = Phone(client)
    wait(30)
    return phone


def logged():
    return list(LogEntry.objects.order_by("pk").values_list("change_message", flat=True))


def test_signing_in_takes_the_password_and_then_a_code(user, phone):
    client = Client()
    form = {"username": user.username, "password": PASSWORD, "next": PAGE}
    asked_at = client.post("/admin/login/", form, follow=True).redirect_chain[-1][0]
    assert asked_at.startswith(LOGIN)

    spaced = f" {phone.code[:3]} {phone.code[3:]}"
    assert client.post(asked_at, {"code": spaced}).url == PAGE
    assert is_let_in(client)


def test_the_password_alone_opens_no_address(user, phone):
    client = with_password(user)
    doors = {"admin:login", "admin:logout", "two_factor:login"}
    for name, pattern in admin_patterns():
        if name and name not in doors and not pattern.pattern.regex.groups:
            assert client.get(reverse(name)).url.startswith(LOGIN), name
    for url in ("/admin/compose/pictures/1/", "/admin/added/later/", OWN, REQUIRE):
        assert client.post(url, headers={"HX-Request": "true"}).url.startswith(LOGIN)
    assert "/admin/campaigns/" not in client.get(LOGIN).text


def test_turning_it_on_shuts_out_the_users_other_sessions(client, user):
    other = with_password(user)
    seen_there = other.get(OWN).context["key"].replace(" ", "")

    assert Phone(client).key != seen_there
    assert (is_let_in(client), is_let_in(other)) == (True, False)


def test_a_wrong_code_turns_nothing_on_and_the_key_stays(client, user):
    key = client.get(OWN).context["key"]

    answer = client.post(OWN, {"code": "one²"})

    assert ("does not match" in answer.text, answer.context["key"]) == (True, key)
    assert not Authenticator.objects.exists()


def test_each_code_works_once(user, phone, wait):
    for code in (phone.code, phone.recovery_codes[3].upper()):
        first, second = with_password(user), with_password(user)
        first.post(LOGIN, {"code": code})

        assert "has been used" in second.post(LOGIN, {"code": code}).text
        assert (is_let_in(first), is_let_in(second)) == (True, False)
        wait(1)
    assert logged() == ["Turned on two-factor login.", "Used a recovery code."]


def test_each_wrong_code_doubles_the_wait_in_every_session(user, phone, wait):
    for seconds in (0, 1, 2, 4):
        wait(seconds)
        with_password(user).post(LOGIN, {"code": "guess"})
    client = with_password(user)

    for code in (phone.code, phone.recovery_codes[0]):
        assert "Try again in 8 seconds" in client.post(LOGIN, {"code": code}).text
    wait(8)
    client.post(LOGIN, {"code": phone.recovery_codes[0]})
    assert is_let_in(client)


def test_it_leads_on_only_to_the_admin(user, phone):
    answer = with_password(user).post(f"{LOGIN}?next=https://other.example/", {"code": phone.code})

    assert answer.url == "/admin/"


def test_turning_it_off_takes_a_code(client, user, phone, wait):
    client.post(OWN, {"action": "turn_off", "code": "guess"})
    assert not is_let_in(with_password(user))

    wait(1)
    client.post(OWN, {"action": "turn_off", "code": phone.code})
    assert is_let_in(with_password(user))
    assert logged()[-1] == "Turned off two-factor login."


def test_new_recovery_codes_end_the_old_ones_and_revive_no_code(client, user, phone, wait):
    codes = client.post(OWN, {"action": "renew", "code": phone.code}).context["codes"]
    other = with_password(user)

    for code, works in [(phone.recovery_codes[0], False), (phone.code, False), (codes[0], True)]:
        other.post(LOGIN, {"code": code})
        assert is_let_in(other) == works
        wait(2)


def test_once_required_an_open_session_can_only_set_it_up(client, phone):
    colleague = with_password(UserFactory(role="Support"))
    assert is_let_in(colleague)

    client.post(REQUIRE, {"required": "yes"})
    typed = colleague.post(PAGE, headers={"Referer": f"http://testserver{PAGE}"})
    assert typed.url == f"{LOGIN}?next={PAGE}%23unsent"

    Phone(colleague, LOGIN)
    assert is_let_in(colleague)
    assert "Required two-factor login of everyone." in logged()
    users = client.get(reverse("admin:auth_user_changelist")).text
    assert re.search(r"Stop requiring two-factor.*>On<", users, re.DOTALL)


def test_only_an_admin_can_require_it(client, user, phone):
    assert with_password(UserFactory(role="Marketer")).post(REQUIRE).status_code == 403

    client.post(REQUIRE, {"required": "yes"})
    client.post(REQUIRE, {"required": "no"})
    assert is_let_in(with_password(UserFactory()))


def test_keys_links_webhooks_and_health_are_not_held_back(client, user):
    _, secret = keys.issue(user, name="Shop", scopes=["read"])
    urls = ["/api/v1/campaigns", "/l/nothing", "/webhooks/meta/", "/healthz"]

    def statuses():
        return [
            client.get(u, headers={"Authorization": f"Bearer {secret}"}).status_code for u in urls
        ]

    before = statuses()
    authenticators.require(user, True)
    assert statuses() == before == [200, 404, 403, 200]


def test_the_command_resets_it(user, phone):
    call_command("twofactor", "reset", user.username, stdout=StringIO())

    assert is_let_in(with_password(user))
    assert LogEntry.objects.latest("pk").user.username == "[command line]"
    with pytest.raises(CommandError, match="no user 'nobody'"):
        call_command("twofactor", "reset", "nobody")


def test_no_secret_is_stored_in_the_clear_and_a_new_secret_key_keeps_them(user, phone, settings):
    stored = str(Authenticator.objects.values().get())
    secrets = [phone.key, *(code.replace("-", "") for code in phone.recovery_codes)]
    assert [secret for secret in secrets if secret in stored.replace("-", "")] == []

    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "n" * 50, [settings.SECRET_KEY]
    keyring.rewrap()
    settings.SECRET_KEY_FALLBACKS = []
    for code in (phone.code, phone.recovery_codes[0]):
        assert with_password(user).post(LOGIN, {"code": code}).status_code == 302
