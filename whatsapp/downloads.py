"""Fetches a file that a person sent, from the provider's own hosts and no others."""

import time
from contextlib import closing
from datetime import timedelta
from typing import NamedTuple
from urllib.parse import urljoin

import requests
from urllib3.util import parse_url

from whatsapp import values
from whatsapp.client import CONNECT_SECONDS, READ_SECONDS, Account, Client
from whatsapp.providers import PROVIDERS
from whatsapp.results import ProviderError
from whatsapp.transport import NotConnected, open_session

# How long Meta keeps a file that a person sent.
AVAILABLE_FOR = timedelta(days=7)
LONGEST_SECONDS = 120
MOST_REDIRECTS = 3
_BLOCK = 64 * 1024


class Download(NamedTuple):
    content_type: str
    data: bytes


class TooLarge(Exception):
    pass


def download(account: Account, media_id: str, *, largest: int) -> Download:
    """Raises `TooLarge` past `largest` bytes, and `ProviderError` for anything else."""
    provider = PROVIDERS[account.provider]
    with closing(Client(account)) as client:
        about = client.media(media_id)
    if (values.integer(about.get("file_size")) or 0) > largest:
        raise TooLarge
    headers = {"User-Agent": "Reprise"}
    # Such a link carries its own authority, so it gets no token.
    if not (url := values.text(about.get(provider.signed_media_link))):
        url = values.text(about.get("url"))
        headers[provider.token_header] = provider.token_prefix + account.token
    try:
        data = _follow(url, account, headers, largest)
    except (NotConnected, requests.RequestException, ValueError) as error:
        raise ProviderError(None, f"The download broke off ({type(error).__name__}).") from None
    return Download(values.media_type(about.get("mime_type")), data)


def is_providers(url: str, account: Account) -> bool:
    """Whether it is at the API's own address, or by https at one of the provider's domains."""
    try:
        link, api = parse_url(url), parse_url(account.api_url)
    except ValueError:
        return False
    if link.auth or "\\" in url:
        return False
    if (link.scheme, link.netloc) == (api.scheme, api.netloc):
        return True
    domains = tuple(f".{domain}" for domain in PROVIDERS[account.provider].media_domains)
    return link.scheme == "https" and link.port in (None, 443) and f".{link.host}".endswith(domains)


def _follow(url: str, account: Account, headers: dict[str, str], largest: int) -> bytes:
    for _ in range(MOST_REDIRECTS + 1):
        if not is_providers(url, account):
            raise ProviderError(None, "The provider gave an address that is not its own.")
        session, _ = open_session(url)
        request = requests.Request("GET", url, headers).prepare()
        # By the adapter, since a session would read the whole body of a redirect.
        send, timeout = session.get_adapter(url).send, (CONNECT_SECONDS, READ_SECONDS)
        with session, send(request, True, timeout, proxies=session.proxies) as response:
            if not response.is_redirect:
                return _read(response, largest)
            url = urljoin(url, response.headers["Location"])
    raise ProviderError(None, "The provider keeps redirecting.")


def _read(response: requests.Response, largest: int) -> bytes:
    if response.status_code != 200:
        raise ProviderError(None, f"The provider answered HTTP {response.status_code}.")
    data, until = bytearray(), time.monotonic() + LONGEST_SECONDS
    for block in response.iter_content(_BLOCK):
        data += block
        if len(data) > largest:
            raise TooLarge
        if time.monotonic() > until:
            raise ProviderError(None, "The download took too long.")
    if not data:
        raise ProviderError(None, "The provider sent an empty file.")
    return bytes(data)
