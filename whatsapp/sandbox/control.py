"""The HTTP interface under /sandbox/, for a sandbox that runs as its own process."""

import json
from collections.abc import Callable
from urllib.parse import parse_qsl, urlsplit

from whatsapp.sandbox.server import Call, Response
from whatsapp.values import Json

Route = Callable[[str, Json], Json | None]  # From its name and arguments; None if unknown.

PREFIX = "/sandbox/"
LARGEST_PAGE = 10_000
PERSON_ACTIONS = (
    *("write", "write_to_other_app", "wrote", "tap", "tap_link", "send_file", "send_location"),
    *("read", "report", "stop", "resume", "sign_up", "cap", "change_number", "sent_by_other_app"),
)
MANAGER_ACTIONS = ("add_template", "change_template", "change_limit", "restrict", "announce")
_SCRIPT_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("to", "says", "named"), str),
    "requests": (int, list),
    "statuses": list,
    "delay": (int, float),
    **dict.fromkeys(("times", "error", "subcode", "status", "retry_after", "fail"), int),
    **dict.fromkeys(("management", "html", "reset", "hang", "held", "taken", "early"), bool),
}


def handle(call: Call, inspect: Route, act: Route) -> Response:
    target = urlsplit(call.target)
    name = target.path.removeprefix(PREFIX).strip("/")
    try:
        if call.method == "GET":
            result = inspect(name, dict(parse_qsl(target.query)))
        # A web page cannot send this type to another site unasked.
        elif call.headers.get("content-type", "").startswith("application/json"):
            result = act(name, dict(json.loads(call.body or "{}")))
        else:
            return Response.of({"error": "Send JSON, as application/json."}, 415)
    except KeyError as error:
        return Response.of({"error": f"{error} is missing or unknown."}, 400)
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        return Response.of({"error": str(error)}, 400)
    return Response.of({"error": "No such route."}, 404) if result is None else Response.of(result)


def check_script(arguments: Json) -> None:
    """A wrong value would otherwise fail only later, in the sends that it applies to."""
    for name, value in arguments.items():
        if not isinstance(value, _SCRIPT_TYPES[name]):
            raise ValueError(f"{name} cannot be {json.dumps(value)}.")
