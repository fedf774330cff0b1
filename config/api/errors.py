"""Every error has one shape, with a code for programs and a message for people."""

import logging
from typing import Any

from django.core import exceptions
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import errors
from pydantic import BaseModel

from core.refusals import Refusal

logger = logging.getLogger(__name__)

CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "refused",
    413: "too_large",
    422: "invalid",
    429: "rate_limited",
    500: "server_error",
}
MOST_FAULTS = 20


class Fault(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    code: str
    message: str
    fields: list[Fault]


class Error(BaseModel):
    error: Problem


class ApiError(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


def or_error(responses: dict[int, Any]) -> dict[int, Any]:
    """A route's answers, with the errors that any route may give."""
    return responses | dict.fromkeys(CODES.keys() - {405, 500}, Error)


def answer(request: HttpRequest, error: Any) -> HttpResponse:
    match error:
        case ApiError():
            return respond(error.status, str(error), headers=error.headers)
        case Refusal():
            return respond(409, str(error))
        case errors.ValidationError():
            faults = [_fault(one) for one in error.errors[:MOST_FAULTS]]
            return respond(422, f"{faults[0].field}: {faults[0].message}", faults)
        case exceptions.ValidationError():
            return respond(422, " ".join(error.messages))
        case errors.HttpError(__cause__=ApiError() as cause):
            # Ninja wraps whatever the parser raises.
            return answer(request, cause)
        case exceptions.SuspiciousOperation():
            return respond(400, "The request has too many parameters, or is malformed.")
    logger.error("The API failed on %s %s", request.method, request.path, exc_info=error)
    return respond(500, "Something went wrong on our side. The server's log has the cause.")


def respond(
    status: int,
    message: str,
    fields: list[Fault] | None = None,
    headers: dict[str, str] | None = None,
) -> HttpResponse:
    body = Error(error=Problem(code=CODES[status], message=message, fields=fields or []))
    return JsonResponse(body.model_dump(), status=status, headers=headers)


def _fault(error: dict[str, Any]) -> Fault:
    # Ninja puts "body" or "query" first, and then the view's own name for the body.
    where, *path = error["loc"]
    field = ".".join(map(str, path[1:] if where == "body" else path)) or where
    return Fault(field=field, message=error["msg"].removeprefix("Value error, "))
