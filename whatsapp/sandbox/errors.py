"""Errors, in the shapes that Meta gives them."""

from whatsapp.sandbox.server import Response
from whatsapp.values import Json

_HTTP_STATUSES = {
    **dict.fromkeys((0, 190), 401),
    **dict.fromkeys((3, 10, 200, 368, 131005, 131031), 403),
    **dict.fromkeys((1, 131000, 131057, 134102), 500),
    **dict.fromkeys((2, 131016, 133004), 503),
}
SIMULATED = "Simulated by the sandbox."


class Rejection(Exception):
    def __init__(self, code: int, details: str = SIMULATED, subcode: int | None = None) -> None:
        super().__init__(code, details)
        self.code = code
        self.details = details
        self.subcode = subcode

    def answer(self, status: int | None = None) -> Response:
        error = {
            "message": f"(#{self.code}) Request refused",
            "type": "OAuthException",
            "code": self.code,
            "error_data": {"messaging_product": "whatsapp", "details": self.details},
            "fbtrace_id": "Asandbox",
        }
        if self.subcode:
            error["error_subcode"] = self.subcode
        return Response.of({"error": error}, status or _HTTP_STATUSES.get(self.code, 400))


def require(condition: object, code: int, details: str) -> None:
    if not condition:
        raise Rejection(code, details)


def status_error(code: int) -> Json:
    title = "Message not delivered"
    return {"code": code, "title": title, "message": title, "error_data": {"details": SIMULATED}}
