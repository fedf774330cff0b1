import runpy
from datetime import timedelta

import pytest
from axes.helpers import get_client_ip_address
from django.utils import timezone

from config import settings as product_settings
from tests.factories.users import PASSWORD, UserFactory


@pytest.fixture
def behind(settings, monkeypatch):
    """Takes up the settings that follow from a number of proxies."""

    def behind(proxies):
        monkeypatch.setenv("TRUSTED_PROXIES", str(proxies))
        for name, value in runpy.run_path(product_settings.__file__).items():
            if "IPWARE" in name:
                setattr(settings, name, value)

    return behind


def sign_in(client, user, password, forwarded_for=""):
    form = {"username": user.username, "password": password}
    return client.post("/admin/login/", form, headers={"X-Forwarded-For": forwarded_for})


def lock_out(client, user, forwarded_for=""):
    for _ in range(5):
        sign_in(client, user, "a wrong guess", forwarded_for)


@pytest.mark.parametrize(
    ("proxies", "forwarded_for", "address"),
    [
        (0, "203.0.113.9", "127.0.0.1"),
        (1, "198.51.100.1, 203.0.113.9", "203.0.113.9"),
        (2, "198.51.100.1, 203.0.113.9, 192.0.2.1", "203.0.113.9"),
        (2, "203.0.113.9", None),
        (1, "nonsense,, 8.8.8.8, 10.0.0.7", "10.0.0.7"),
        (1, "::1", "::1"),
        (1, "203.0.113.9:51000", "203.0.113.9"),
        (1, "[2001:db8::1]:51000", "2001:db8::1"),
        (1, "unknown", None),
        (1, "", "127.0.0.1"),
    ],
)
def test_only_trusted_proxies_name_the_client(rf, behind, proxies, forwarded_for, address):
    behind(proxies)
    headers = {"X-Forwarded-For": forwarded_for, "X-Real-IP": "192.0.2.77"}
    assert get_client_ip_address(rf.get("/", headers=headers)) == address


def test_five_wrong_passwords_block_the_right_one_for_a_while(client, db, time_machine):
    user = UserFactory()
    lock_out(client, user)
    response = sign_in(client, user, PASSWORD)
    assert response.status_code == 429
    assert "blocked for 15 minutes" in response.text

    time_machine.move_to(timezone.now() + timedelta(minutes=16))
    assert sign_in(client, user, PASSWORD).url == "/admin/"


def test_a_block_holds_for_one_name_at_one_address(client, db, behind):
    behind(1)
    user = UserFactory()
    lock_out(client, user, "203.0.113.9")
    assert sign_in(client, user, PASSWORD, "198.51.100.1, 203.0.113.9").status_code == 429
    assert sign_in(client, UserFactory(), PASSWORD, "203.0.113.9").status_code == 302
    assert sign_in(client, user, PASSWORD, "203.0.113.10").status_code == 302


def test_clients_with_no_readable_address_share_one_block(client, db, behind):
    behind(2)
    user = UserFactory()
    lock_out(client, user, "203.0.113.9")
    assert sign_in(client, user, PASSWORD, "unknown, 192.0.2.1").status_code == 429


def test_an_address_with_an_ipv6_zone_is_blocked_like_any_other(client, db, behind):
    behind(1)
    user = UserFactory()
    lock_out(client, user, "fe80::1%eth0")
    assert sign_in(client, user, PASSWORD, "fe80::1%eth0").status_code == 429


def test_a_new_password_from_an_admin_lifts_the_block(client, db):
    user = UserFactory()
    lock_out(client, user)
    client.force_login(UserFactory(role="Admin"))
    new = "another made-up one"
    client.post(f"/admin/auth/user/{user.pk}/password/", {"password1": new, "password2": new})
    client.logout()
    assert sign_in(client, user, new).status_code == 302


@pytest.mark.parametrize("username", ["a\x00b", "x" * 1000, ""])
def test_an_impossible_name_is_just_a_failed_sign_in(client, db, username):
    response = client.post("/admin/login/", {"username": username, "password": "x\x00y"})
    assert response.status_code == 200
    response = client.post(
        "/admin/login/?a=%00", {"username": username, "password": "x", "b": "\0"}
    )
    assert response.status_code == 200
