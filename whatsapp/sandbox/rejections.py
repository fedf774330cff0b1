"""Errors, in the shapes that Meta gives them."""

from whatsapp.values import Json

_HTTP_STATUSES = {
    **dict.fromkeys((0, 190), 401),
    **dict.fromkeys((3, 10, 200, 368, 131005, 131031), 403),
    **dict.fromkeys((1, 131000, 131057, 134102), 500),
    **dict.fromkeys((2, 131016, 133004), 503),
}
_SIMULATED = "Simulated by the sandbox."


class Rejection(Exception):
    def __init__(self, code: int, details: str = _SIMULATED) -> None:
        super().__init__(code, details)
        self.code = code
        self.details = details
        self.status = _HTTP_STATUSES.get(code, 400)

    def as_response(self) -> Json:
        return {
            "error": {
                "message": f"(#{self.code}) Request refused",
                "type": "OAuthException",
                "code": self.code,
                "error_data": {"messaging_product": "whatsapp", "details": self.details},
                "fbtrace_id": "Asandbox",
            }
        }


def require(condition: object, code: int, details: str) -> None:
    if not condition:
        raise Rejection(code, details)


def status_error(code: int) -> Json:
    title = "Message not delivered"
    return {"code": code, "title": title, "message": title, "error_data": {"details": _SIMULATED}}
