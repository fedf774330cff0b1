import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured

from config import environment, keyfile


def test_processes_that_start_together_agree_on_one_private_key(tmp_path):
    path = tmp_path / "secret_key"
    with ThreadPoolExecutor(8) as pool:
        keys = {key for [key] in pool.map(keyfile.load, [path] * 32)}
    assert len(keys) == 1
    assert len(keys.pop()) >= 50
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [path]


def test_an_empty_key_file_is_refused_not_replaced(tmp_path):
    (tmp_path / "secret_key").touch()
    with pytest.raises(ImproperlyConfigured, match="is empty"):
        environment.secret_keys(tmp_path / "secret_key")


def test_a_key_is_taken_as_written(monkeypatch):
    monkeypatch.setenv("SECRET_KEY", "$HOME#1")
    monkeypatch.setenv("SECRET_KEY_FALLBACKS", "$old, older,")
    assert environment.secret_keys(None) == ["$HOME#1", "$old", "older"]


def test_the_environment_outranks_the_dotenv_file(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("\ufeffDEFAULT_REGION=in\nTIME_ZONE=Asia/Kolkata\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DEFAULT_REGION")
    monkeypatch.setenv("TIME_ZONE", "Europe/Lisbon")
    environment.load_dotenv()
    assert (environment.region(), environment.time_zone()) == ("IN", "Europe/Lisbon")


READERS = {
    "DATABASE_URL": lambda: environment.database(environment.home()),
    "DEBUG": lambda: environment.flag("DEBUG"),
    "DEFAULT_REGION": environment.region,
    "EMAIL_URL": environment.email,
    "PUBLIC_URL": environment.public_url,
    "REPRISE_HOME": environment.home,
    "TIME_ZONE": environment.time_zone,
    "WORKERS": lambda: environment.count("WORKERS", 2, least=1, most=64),
}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://user:hunter2@localhost/reprise"),
        ("DATABASE_URL", "postgres://user:hunter2@localhost:port/reprise"),
        ("DATABASE_URL", "postgres://user:hunter2@localhost"),
        ("DATABASE_URL", "sqlite://:memory:"),
        ("DATABASE_URL", "hunter2"),
        ("DEBUG", "maybe"),
        ("DEFAULT_REGION", "India"),
        ("EMAIL_URL", "pigeon://user:hunter2@localhost"),
        ("EMAIL_URL", "smtp://user:hunter2@localhost:port"),
        ("PUBLIC_URL", "wa.example.com"),
        ("PUBLIC_URL", "https://wa.example.com/reprise"),
        ("PUBLIC_URL", "https://user:hunter2@wa.example.com"),
        ("PUBLIC_URL", "https://wa.example.com:port"),
        ("PUBLIC_URL", "https://*"),
        ("REPRISE_HOME", os.devnull),
        ("TIME_ZONE", "Mars/Olympus"),
        ("TIME_ZONE", "Asia"),
        ("WORKERS", "0"),
        ("WORKERS", "two"),
    ],
)
def test_a_bad_setting_is_refused_by_name_without_showing_a_password(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        READERS[name]()
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        ("", "http://127.0.0.1:8000"),
        ("HTTPS://WA.Example.com:443/", "https://wa.example.com"),
        ("http://[::1]:9000", "http://[::1]:9000"),
    ],
)
def test_the_public_url_is_written_as_a_browser_writes_an_origin(monkeypatch, given, origin):
    monkeypatch.setenv("PUBLIC_URL", given)
    assert environment.public_url() == origin


def test_an_email_url_becomes_djangos_settings(monkeypatch):
    monkeypatch.setenv("EMAIL_URL", "smtp+tls://shop:p%40ss@mail.example.com:587")
    config = environment.email()
    assert (config["EMAIL_HOST"], config["EMAIL_PORT"]) == ("mail.example.com", 587)
    assert (config["EMAIL_HOST_PASSWORD"], config["EMAIL_USE_TLS"]) == ("p@ss", True)
