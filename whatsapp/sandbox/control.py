"""The HTTP interface under /sandbox/, for a sandbox that runs as its own process."""

import json
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

from whatsapp.sandbox.server import Call, Response
from whatsapp.values import Json

if TYPE_CHECKING:
    from whatsapp.sandbox.sandbox import Sandbox

PREFIX = "/sandbox/"
LARGEST_PAGE = 10_000
_PERSON_ACTIONS = (
    *("write", "write_to_other_app", "wrote", "tap", "read", "report"),
    *("stop", "resume", "sign_up", "cap", "change_number"),
)
_MANAGER_ACTIONS = ("add_template", "change_template", "change_limit", "restrict", "announce")
_SCRIPT_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("to", "says", "named"), str),
    "requests": (int, list),
    "statuses": list,
    "delay": (int, float),
    **dict.fromkeys(("times", "error", "subcode", "status", "retry_after", "fail"), int),
    **dict.fromkeys(("management", "html", "reset", "hang", "held", "taken", "early"), bool),
}


def handle(sandbox: "Sandbox", call: Call) -> Response:
    target = urlsplit(call.target)
    name = target.path.removeprefix(PREFIX).strip("/")
    try:
        if call.method == "GET":
            result = _inspect(sandbox, name, dict(parse_qsl(target.query)))
        # A web page cannot send this type to another site unasked.
        elif call.headers.get("content-type", "").startswith("application/json"):
            result = _act(sandbox, name, dict(json.loads(call.body or "{}")))
        else:
            return Response.of({"error": "Send JSON, as application/json."}, 415)
    except KeyError as error:
        return Response.of({"error": f"{error} is missing or unknown."}, 400)
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        return Response.of({"error": str(error)}, 400)
    return Response.of({"error": "No such route."}, 404) if result is None else Response.of(result)


def _inspect(sandbox: "Sandbox", name: str, query: dict[str, str]) -> Json | None:
    match name:
        case "":
            return sandbox.counts()
        case "backlog":
            return {"requests": len(sandbox.requests), "webhooks_waiting": sandbox.backlog()}
        case "requests":
            after = max(int(query.get("after", 0)), 0)
            page = sandbox.requests[after : after + LARGEST_PAGE]
            return {"requests": [request.summary() for request in page]}
    return None


def _act(sandbox: "Sandbox", name: str, arguments: Json) -> Json | None:
    number_id = arguments.pop("number", None)
    number = sandbox.number_by_id(number_id) if number_id else None
    if name in _PERSON_ACTIONS:
        person = sandbox.person(arguments.pop("person"), number)
        return {"result": getattr(person, name)(**arguments)}
    if name in _MANAGER_ACTIONS:
        return {"result": getattr(sandbox.manager(number), name)(**arguments)}
    match name:
        case "add_number":
            return {"result": sandbox.add_number(**arguments).phone_number_id}
        case "script":
            _check_script(arguments)
            sandbox.script(**arguments)
        case "clear_scripts":
            sandbox.clear_scripts()
        case "release":
            sandbox.release()
        case "post_to":
            sandbox.post_to(arguments["url"])
        case _:
            return None
    return {"result": None}


def _check_script(arguments: Json) -> None:
    """A wrong value would otherwise fail only later, in the sends that it applies to."""
    for name, value in arguments.items():
        if not isinstance(value, _SCRIPT_TYPES[name]):
            raise ValueError(f"{name} cannot be {json.dumps(value)}.")
