"""Finds out whether a server can listen, before it is started."""

import os
import socket

from core.refusals import Refusal


def address_of(host: str) -> str:
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise Refusal(f"{host!r} is not an address or a known host name.") from error
    # IPv4 first, where a name has both.
    return str(min(found, key=lambda entry: entry[0])[4][0])


def require_free(host: str, port: int) -> None:
    """Granian would share a busy port with another server of its kind, and say nothing."""
    if not 0 < port < 65536:
        raise Refusal(f"A port is a number from 1 to 65535, not {port}.")
    address = address_of(host)
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        socket.create_server((address, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise Refusal(f"Cannot listen on port {port} of {host}: {cause}.") from error
