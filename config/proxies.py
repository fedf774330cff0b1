"""Finds a request's client behind the proxies that TRUSTED_PROXIES counts."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str | None:
    # Each proxy appends the address that it heard from. Whatever is further left, the client wrote.
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    peer = request.META.get("REMOTE_ADDR", "")
    hops = [*forwarded, peer]
    for candidate in (hops[max(0, len(hops) - 1 - settings.TRUSTED_PROXIES)], peer):
        try:
            return str(ip_address(_bare(candidate.strip())))
        except ValueError:
            continue
    return None


def _bare(address: str) -> str:
    """Drop the port that some proxies add, and an IPv6 zone."""
    if address.startswith("["):
        address = address[1:].partition("]")[0]
    elif address.count(":") == 1:
        address = address.partition(":")[0]
    return address.partition("%")[0]
