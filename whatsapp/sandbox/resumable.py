"""Meta's Resumable Upload API, which takes the sample file of a new template's header."""

import base64
import re
from urllib.parse import parse_qsl

from whatsapp import values
from whatsapp.sandbox import media
from whatsapp.sandbox.errors import Rejection, require
from whatsapp.sandbox.server import Call
from whatsapp.values import Json

APP_ID = "400000000000001"
# A session and a handle spell out their file, so they outlive a restart of the sandbox.
_SESSION = re.compile(r"upload:([a-z]+)-([0-9]+)")
_SIGNATURE = "sig=c2FuZGJveA"


def owns(owner: str, edge: str) -> bool:
    return edge == "uploads" or owner == "debug_token" or owner.startswith("upload:")


def answer(call: Call, owner: str, edge: str, query: str) -> Json:
    asked = dict(parse_qsl(query))
    match call.method, owner, edge:
        case "GET", "debug_token", "":
            require(asked.get("input_token"), 100, "input_token is missing.")
            return {"data": {"app_id": APP_ID, "is_valid": True}}
        case "POST", _, "uploads":
            require(owner in (APP_ID, "app"), 100, f"The app {owner} is not this token's.")
            length = values.integer(asked.get("file_length")) or 0
            kind = media.kind_of(asked.get("file_type", ""), length)
            return {"id": f"upload:{kind}-{length}?{_SIGNATURE}"}
        case "POST", _, "" if (session := _SESSION.fullmatch(owner)) and query == _SIGNATURE:
            require(call.headers.get("file_offset") == "0", 100, "file_offset must be 0.")
            require(len(call.body) == int(session[2]), 100, "The file is not file_length long.")
            return {"h": _handle_of(session[1]) + session[2]}
    raise Rejection(100, f"Unsupported {call.method} request.")


def check_handle(header: Json, kind: str) -> None:
    handles = values.items(values.mapping(header.get("example")).get("header_handle"))
    require(handles, 100, f"The {kind} header needs example.header_handle.")
    fits = values.text(handles[0]).startswith(_handle_of(kind))
    require(fits, 131009, f"The handle is not that of an uploaded {kind}.")


def _handle_of(kind: str) -> str:
    return f"4::{base64.b64encode(kind.encode()).decode()}:"
