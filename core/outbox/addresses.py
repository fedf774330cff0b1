"""Where a webhook may go. An admin's form must not be a way into the server's own network."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from core.outbox.models import LONGEST_URL
from core.refusals import Refusal

PORTS = {"https": 443, "http": 80}
PRIVATE_NAMES = (".localhost", ".local", ".internal", ".home.arpa")
GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Some releases of Python call the first global. The second is Azure's host, seen from its guests.
ALSO_PRIVATE = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
SETTING = "Whoever runs the server can allow it with WEBHOOKS_ALLOW_PRIVATE."


class Target(NamedTuple):
    is_secure: bool
    host: str
    port: int
    path: str


def parse(url: str, *, allow_private: bool) -> Target:
    """Refuse what the text alone shows to be wrong. It looks nothing up."""
    if len(url) > LONGEST_URL:
        raise Refusal(f"The address can have {LONGEST_URL:,} characters at most.")
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host, port = "", None
    is_plain = url.isprintable() and not {" ", "\\"} & {*url, *host}
    if not (host and is_plain and port != 0 and parts.scheme in PORTS):
        raise Refusal("Give a whole web address, such as https://shop.example/webhooks/reprise.")
    if "@" in parts.netloc:
        raise Refusal("Leave the name and password out of the address. Each request is signed.")
    if not allow_private:
        if _is_private_host(host):
            raise Refusal(f"{host} is a private address. {SETTING}")
        if parts.scheme != "https":
            raise Refusal(f"The address must start with https://, not http://. {SETTING}")
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    encoded = quote(path, safe="%/?:@!$&'()*+,;=[]")
    return Target(parts.scheme == "https", host, port or PORTS[parts.scheme], encoded)


def resolve(target: Target, *, allow_private: bool) -> list[tuple[int, Any]]:
    """The families and socket addresses to connect to. A second look-up could give others."""
    found = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
    if not (allow_private or all(is_public(str(address[0])) for *_, address in found)):
        raise Refusal(f"{target.host} leads to a private address. {SETTING}")
    return [(family, address) for family, *_, address in found]


def check(url: str, *, allow_private: bool) -> None:
    """For a new address. A name that is not found may be set up later, and is checked then."""
    target = parse(url, allow_private=allow_private)
    if not allow_private:
        with suppress(OSError):
            resolve(target, allow_private=False)


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        carried = IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        return is_public(str(carried)) if carried else ip in GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not (ip.is_multicast or any(ip in one for one in ALSO_PRIVATE))


def _is_private_host(host: str) -> bool:
    host = host.rstrip(".")
    with suppress(OSError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # As a resolver reads 0x7f.1.
    try:
        return not is_public(host)
    except ValueError:
        return f".{host}".endswith(PRIVATE_NAMES)
