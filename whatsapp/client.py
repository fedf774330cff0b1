"""Calls to the Cloud API, at Meta or through a provider that takes the same requests."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlsplit

import requests
import urllib3

from whatsapp import phones, values
from whatsapp.providers import DEFAULT, PROVIDERS
from whatsapp.results import (
    Accepted,
    NoAnswer,
    NotSent,
    NumberInfo,
    ProviderError,
    Refused,
    Result,
)
from whatsapp.transport import UPLOAD_SECONDS, NotConnected, is_loopback, open_session
from whatsapp.values import Json

CONNECT_SECONDS = 5
READ_SECONDS = 20

_BASIC_FIELDS = "display_phone_number,verified_name,quality_rating"
_LIMIT_FIELD, _OLD_LIMIT_FIELD = "whatsapp_business_manager_messaging_limit", "messaging_limit_tier"
_OPTIONAL_FIELDS = ("status", "throughput", "is_on_biz_app", _LIMIT_FIELD)
# The API version lacks a field, or the token may not read it.
_FIELD_REFUSED = {3, 10, 12, 100, *range(200, 300)}
_TEMPLATE_FIELDS = (
    "id,name,language,category,status,components,parameter_format,quality_score,"
    "rejected_reason,message_send_ttl_seconds"
)
_MOST_TEMPLATE_PAGES = 1000
# What a gateway means when it refuses without one of Meta's codes.
_BARE_STATUSES = {401: 190, 403: 190, 429: 130429}
# Code 100 with this subcode is about the id in the path, as code 33 is, and not about the message.
_UNKNOWN_ID = 33
_RETRY_AFTER = urllib3.Retry(retry_after_max=24 * 60 * 60)
_PRINTABLE = re.compile(r"[!-~]+")
_BAD_TOKEN = Refused(190, "The token is empty, or holds spaces or characters that no token has.")
_encode = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Account:
    provider: str
    api_url: str
    phone_number_id: str
    account_id: str
    token: str = field(repr=False)


def check_api_url(url: str) -> None:
    """Raises ValueError unless a token may be sent to this address."""
    malformed = ValueError(f"The API address must look like {DEFAULT.api_url}.")
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        raise malformed from None
    if not host or port == 0 or not _PRINTABLE.fullmatch(url) or "\\" in url:
        raise malformed
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("The API address cannot hold a user name, a password, ? or #.")
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(host)):
        raise ValueError("The API address must start with https://, unless it is this machine's.")


class Client:
    """One number's connection to its provider. Any number of threads may share it."""

    def __init__(self, account: Account, *, read_seconds: float | None = None) -> None:
        self.account = account
        self._url = account.api_url.rstrip("/")
        self._timeout = urllib3.Timeout(connect=CONNECT_SECONDS, read=read_seconds or READ_SECONDS)
        self._number = quote(account.phone_number_id, safe="")
        self._templates = f"{quote(account.account_id, safe='')}/message_templates"
        self._provider = provider = PROVIDERS[account.provider]
        token = provider.token_prefix + account.token
        self._headers = {"User-Agent": "Reprise", provider.token_header: token}
        self._send_headers = self._headers | {"Content-Type": "application/json"}
        # Bad settings are the answer to every call, so that they cannot crash a worker.
        self._obstacle: Refused | NotSent | None = None
        try:
            check_api_url(self._url)
            self._session, self._pool = open_session(self._url)
        except (ValueError, NotConnected) as error:
            self._obstacle = NotSent(str(error))
            return
        self._send_path = f"{urlsplit(self._url).path}/{self._number}/"
        if not _PRINTABLE.fullmatch(account.token):
            self._obstacle = _BAD_TOKEN

    def close(self) -> None:
        if not isinstance(self._obstacle, NotSent):
            self._session.close()

    def send(self, body: Json, *, marketing_api: bool = False) -> Result:
        """Makes one request at most, and never raises."""
        if self._obstacle:
            return self._obstacle
        try:
            data = _encode(body).encode()
        except (TypeError, ValueError) as error:
            return Refused(100, f"The message cannot be written as JSON: {error}")
        try:
            # Straight to the session's pool: preparing a request costs more CPU than making it.
            response = self._pool.urlopen(
                "POST",
                self._send_path + ("marketing_messages" if marketing_api else "messages"),
                body=data,
                headers=self._send_headers,
                retries=False,
                redirect=False,
                assert_same_host=False,
                timeout=self._timeout,
            )
        except NotConnected as error:
            return NotSent(self._unreachable(error))
        except urllib3.exceptions.TimeoutError:
            return NoAnswer("The provider did not answer in time.")
        except Exception as error:  # Whatever it was, the request may have arrived.
            return NoAnswer(f"The connection broke before an answer ({type(error).__name__}).")
        answer = _decode(response.data)
        accepted = _acceptance(response.status, answer)
        return accepted or self._failure(response.status, response.headers, answer)

    def number(self) -> NumberInfo:
        answer = self._read_number()
        limit = answer.get(_LIMIT_FIELD) or answer.get(_OLD_LIMIT_FIELD)
        return NumberInfo(
            display_phone=phones.from_wa_id(values.identifier(answer.get("display_phone_number"))),
            name=values.identifier(answer.get("verified_name")),
            quality=values.text(answer.get("quality_rating"), 20).upper() or "UNKNOWN",
            rate=_rate(answer),
            messaging_limit=values.messaging_limit(limit),
            status=values.text(answer.get("status"), 20).upper(),
            limit_known=bool(limit),
        )

    def templates(self) -> Iterator[Json]:
        """Every template of the account. It raises rather than end a list early."""
        params = {"fields": _TEMPLATE_FIELDS, "limit": "100"}
        cursors: set[str] = set()
        while True:
            page = self._call("GET", self._templates, params=params)
            if not isinstance(page.get("data"), list):
                raise ProviderError(None, "The provider's answer holds no list of templates.")
            yield from (template for template in page["data"] if isinstance(template, dict))
            paging = values.mapping(page.get("paging"))
            if not paging.get("next"):
                return
            # `next` itself may name another host, which must not see the token.
            after = values.text(values.mapping(paging.get("cursors")).get("after"))
            if not after or after in cursors or len(cursors) >= _MOST_TEMPLATE_PAGES:
                raise ProviderError(None, "The provider's list of templates never reaches its end.")
            cursors.add(after)
            params["after"] = after

    def create_template(self, template: Json) -> Json:
        """Submits a template for review. The answer has its `id`, `status` and `category`."""
        return self._call("POST", self._templates, json=template)

    def upload_media(self, filename: str, content_type: str, data: bytes) -> str:
        """The id to send the file by. Meta forgets it after 30 days."""
        answer = self._call(
            "POST",
            f"{self._number}/media",
            read_seconds=UPLOAD_SECONDS,
            data={"messaging_product": "whatsapp", "type": content_type},
            files={"file": (values.text(filename), data, content_type)},
        )
        if media_id := values.identifier(answer.get("id")):
            return media_id
        raise ProviderError(None, "The provider took the file but gave no id for it.")

    def upload_sample(self, filename: str, content_type: str, data: bytes) -> str:
        """The handle that shows Meta's reviewers a new template's header. It cannot be sent."""
        about = {"file_name": filename, "file_length": len(data), "file_type": content_type}
        opened = self._call("POST", f"{self._app_id()}/uploads", params=about)
        # The id ends in a query of its own, so it is not escaped.
        session = values.text(opened.get("id"))
        if not session.startswith("upload:"):
            raise ProviderError(None, "The provider opened no upload for the file.")
        headers = {"Authorization": f"OAuth {self.account.token}", "file_offset": "0"}
        answer = self._call("POST", session, UPLOAD_SECONDS, headers=headers, data=data)
        if handle := values.text(answer.get("h")):
            return handle
        raise ProviderError(None, "The provider took the file but gave no handle for it.")

    def _app_id(self) -> str:
        """Not every token may inspect itself. Meta then takes `app` for the token's own."""
        try:
            answer = self._call("GET", "debug_token", params={"input_token": self.account.token})
        except ProviderError as error:
            if error.code not in _FIELD_REFUSED:
                raise
            answer = {}
        return str(values.integer(values.mapping(answer.get("data")).get("app_id")) or "app")

    def media(self, media_id: str) -> Json:
        """Where a file that a person sent can be fetched, for the next few minutes."""
        params = {"phone_number_id": self.account.phone_number_id}
        return self._call("GET", quote(media_id, safe=""), params=params)

    def mark_read(self, message_id: str) -> None:
        """Shows the person blue ticks on this message of theirs, and on those before it."""
        body = {"messaging_product": "whatsapp", "status": "read", "message_id": message_id}
        self._call("POST", f"{self._number}/messages", json=body)

    def _read_number(self) -> Json:
        """Meta refuses the whole call over one field, so then each is asked for by itself."""
        answer = self._read_fields(_BASIC_FIELDS, *_OPTIONAL_FIELDS)
        if not answer:
            answer = self._call("GET", self._number, params={"fields": _BASIC_FIELDS})
            for name in _OPTIONAL_FIELDS:
                answer |= self._read_fields(name)
        return answer if answer.get(_LIMIT_FIELD) else answer | self._read_fields(_OLD_LIMIT_FIELD)

    def _read_fields(self, *names: str) -> Json:
        try:
            return self._call("GET", self._number, params={"fields": ",".join(names)})
        except ProviderError as error:
            if error.code in _FIELD_REFUSED:
                return {}
            raise

    def _call(self, method: str, path: str, read_seconds: float = 0, **options: Any) -> Json:
        if self._obstacle:
            raise _as_error(self._obstacle)
        try:
            response = self._session.request(
                method,
                f"{self._url}/{path}",
                headers=self._headers | options.pop("headers", {}),
                timeout=(CONNECT_SECONDS, read_seconds or self._timeout.read_timeout),
                allow_redirects=False,
                **options,
            )
        except NotConnected as error:
            raise ProviderError(None, self._unreachable(error)) from None
        except requests.RequestException as error:
            message = f"The provider did not answer ({type(error).__name__})."
            raise ProviderError(None, message) from None
        answer = _decode(response.content)
        if 200 <= response.status_code < 300 and answer and not answer.get("error"):
            return answer
        raise _as_error(self._failure(response.status_code, response.headers, answer))

    def _failure(self, status: int, headers: Mapping[str, str], answer: Json) -> Refused | NoAnswer:
        said = answer.get("error") or answer.get("errors") or answer.get("message")
        error = {"message": said} if isinstance(said, str) else values.first(said)
        detail = self._without_token(values.error_detail(error))
        code = values.error_code(error.get("code"))
        if code == 100 and values.integer(error.get("error_subcode")) == _UNKNOWN_ID:
            code = _UNKNOWN_ID
        # Some gateways repeat the HTTP status as the code, which says nothing of the message.
        if code is not None and code != status:
            trace_id = values.identifier(error.get("fbtrace_id"))
            return Refused(code, detail, trace_id, _retry_after(headers))
        if status < 300:
            return NoAnswer(f"The provider answered HTTP {status}, but not as the Cloud API does.")
        detail = f"The provider answered HTTP {status}. {detail}".strip()
        # 303 See Other is how a server says that it has carried out a POST.
        if status >= 500 or status == 303:
            return NoAnswer(detail)
        name = values.text(answer.get("code"))
        code = _BARE_STATUSES.get(status) or self._provider.refusal_code(status, name, detail)
        return Refused(code, detail, retry_after=_retry_after(headers))

    def _unreachable(self, error: NotConnected) -> str:
        return f"Could not connect to {urlsplit(self._url).netloc}: {error}."

    def _without_token(self, text: str) -> str:
        """Meta quotes a malformed token back in its error."""
        return re.sub(rf"(?<!\w){re.escape(self.account.token)}(?!\w)", "[token]", text)


def _as_error(failure: Refused | NotSent | NoAnswer) -> ProviderError:
    return ProviderError(failure.code if isinstance(failure, Refused) else None, failure.detail)


def _retry_after(headers: Mapping[str, str]) -> timedelta | None:
    try:
        return timedelta(seconds=_RETRY_AFTER.parse_retry_after(headers.get("Retry-After", "")))
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return None


def _decode(data: bytes) -> Json:
    try:
        return values.mapping(json.loads(data))
    except (ValueError, RecursionError):
        return {}


def _acceptance(status: int, answer: Json) -> Accepted | None:
    message = values.first(answer.get("messages"))
    message_id = values.identifier(message.get("id"))
    if not (message_id and 200 <= status < 300):
        return None
    contact = values.first(answer.get("contacts"))
    return Accepted(
        message_id,
        wa_id=phones.from_wa_id(values.identifier(contact.get("wa_id"))),
        user_id=values.identifier(contact.get("user_id")),
        held=message.get("message_status") in ("held_for_quality_assessment", "paused"),
    )


def _rate(number: Json) -> int | None:
    if number.get("is_on_biz_app") is True:
        return 20
    level = values.text(values.mapping(number.get("throughput")).get("level")).upper()
    if not level:
        return None
    return 1000 if level.startswith("HIGH") else 80
