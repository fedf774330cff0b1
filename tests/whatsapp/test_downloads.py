from dataclasses import replace

import pytest

from whatsapp import downloads
from whatsapp.client import Account
from whatsapp.parsing import parts
from whatsapp.providers import PROVIDERS
from whatsapp.results import ProviderError
from whatsapp.sandbox.files import Files
from whatsapp.sandbox.server import Response


@pytest.mark.parametrize(
    ("provider", "url", "is_own"),
    [
        ("meta", "https://lookaside.fbsbx.com/whatsapp_business/attachments/?mid=1", True),
        ("meta", "https://graph.facebook.com/file", True),
        ("kapso", "https://api.kapso.ai/meta/whatsapp/media_download?token=a", True),
        ("kapso", "https://lookaside.fbsbx.com/x", False),
        ("meta", "http://lookaside.fbsbx.com/x", False),
        ("meta", "https://lookaside.fbsbx.com:8443/x", False),
        ("meta", "https://lookaside.fbsbx.com.example/x", False),
        ("meta", "https://lookaside.fbsbx.com@shop.example/x", False),
        ("meta", "https://shop.example\\.fbsbx.com/x", False),
        ("meta", "https://[", False),
        ("meta", "", False),
    ],
)
def test_which_addresses_are_the_providers_own(provider, url, is_own):
    account = Account(provider, PROVIDERS[provider].api_url, "1", "2", "token")
    assert downloads.is_providers(url, account) == is_own


def sent_file(sandbox, data=b"12345"):
    return sandbox._simulation.files.add("image/png", data, sandbox._simulation.clock())


def test_a_redirect_to_another_server_is_not_followed(sandbox, new_sandbox, monkeypatch):
    other = new_sandbox()
    # The sandbox has no way to set a header but this one.
    redirect = Response(302, b"", f"text/plain\r\nLocation: {other.api_url}/1/download")
    monkeypatch.setattr(Files, "serve", lambda *_: redirect)
    with pytest.raises(ProviderError, match="not its own"):
        downloads.download(sandbox.account(), sent_file(sandbox), largest=10)
    assert not other.calls


def test_a_file_larger_than_the_provider_said_is_cut_off(sandbox, monkeypatch):
    monkeypatch.setattr(Files, "serve", lambda *_: Response(200, b"x" * 11))
    with pytest.raises(downloads.TooLarge):
        downloads.download(sandbox.account(), sent_file(sandbox), largest=10)


def test_a_wrong_token_gets_no_file(sandbox):
    with pytest.raises(ProviderError, match="not valid"):
        downloads.download(replace(sandbox.account(), token="x"), sent_file(sandbox), largest=10)


@pytest.mark.parametrize("latitude", [None, "north", 91, float("nan"), 10**400, []])
def test_a_location_that_is_nowhere_is_still_a_message(latitude):
    part = {"type": "location", "location": {"latitude": latitude, "longitude": 1}}
    [message] = parts.read_message(part, "1", parts.Sender("+919000000001"))
    assert (message.kind, message.place) == ("location", None)
