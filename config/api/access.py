"""Who may call, how often, and with how much."""

import json
from decimal import Decimal
from typing import Any, NoReturn, cast

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest
from ninja.parser import Parser
from ninja.security import HttpBearer

from config.api import keys
from config.api.errors import ApiError
from config.api.models import ApiKey, KeyScope
from core import clock
from core.text import storable

LARGEST_BODY = 2 * 1024 * 1024


class Key(HttpBearer):
    """Lets in a key that holds any one of these scopes."""

    def __init__(self, *scopes: KeyScope) -> None:
        super().__init__()
        self.scopes = scopes

    def __call__(self, request: HttpRequest) -> ApiKey:
        if key := super().__call__(request):
            return cast(ApiKey, key)
        message = "Send a key that has not been revoked, as `Authorization: Bearer KEY`."
        raise ApiError(401, message, {"WWW-Authenticate": "Bearer"})

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        if not (key := keys.find(token.strip())):
            return None
        now = clock.now()
        if not keys.spend(key, now):
            message = f"This key may make {key.per_minute:,} requests a minute."
            raise ApiError(429, message, {"Retry-After": str(60 - now.second)})
        _require(key, *self.scopes)
        if _is_too_large(request):
            raise ApiError(413, f"A request may hold {LARGEST_BODY // 1024**2} MB at most.")
        return key


def actor(request: HttpRequest) -> str:
    return cast(ApiKey, cast(Any, request).auth).actor


def require_scope(request: HttpRequest, scope: KeyScope) -> None:
    """For a body that asks for more than its route's own scope allows."""
    _require(cast(Any, request).auth, scope)


def _require(key: ApiKey, *scopes: KeyScope) -> None:
    if not any(scope in key.scopes for scope in scopes):
        raise ApiError(403, f"This needs a key with the scope {' or '.join(scopes)}.")


def _is_too_large(request: HttpRequest) -> bool:
    declared = request.headers.get("Content-Length", "")
    try:
        return (declared.isdecimal() and int(declared) > LARGEST_BODY) or (
            len(request.body) > LARGEST_BODY
        )
    except RequestDataTooBig:
        return True


class JsonObject(Parser):
    """Keeps amounts exact. Fixes text that no database stores: half an emoji must lose no STOP."""

    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        try:
            body = json.loads(request.body, parse_float=Decimal, parse_constant=_not_a_number)
            body = _storable(body)
        except UnicodeError:
            raise ApiError(400, "The body is not valid Unicode text. Send UTF-8.") from None
        except RecursionError:
            raise ApiError(400, "The body is nested too deeply.") from None
        except (ValueError, ArithmeticError) as error:
            raise ApiError(400, f"The body is not valid JSON: {error}") from None
        if not isinstance(body, dict):
            raise ApiError(400, "The body must be a JSON object.")
        return body


def _not_a_number(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return storable(value) if isinstance(value, str) else value
