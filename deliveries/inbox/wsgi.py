"""Takes webhooks ahead of Django's middleware, which costs more than storing one does."""

import logging
import time
from collections.abc import Iterable
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import Error, connection, reset_queries

from deliveries.inbox import intake

logger = logging.getLogger(__name__)

PROVIDERS = {"/webhooks/meta/": "meta", "/webhooks/kapso/": "kapso"}
SECRETS_KEPT_FOR = 1.0


class WebhookMiddleware:
    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        self._signers: list[intake.Signer] = []
        self._signers_until = 0.0

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        provider = PROVIDERS.get(environ.get("PATH_INFO", ""))
        if provider is None or environ["REQUEST_METHOD"] != "POST":
            return self._application(environ, start_response)
        status = self._receive(provider, environ)
        text = status.phrase.encode()
        start_response(
            f"{status.value} {status.phrase}",
            [("Content-Type", "text/plain"), ("Content-Length", str(len(text)))],
        )
        return [text]

    def _receive(self, provider: str, environ: WSGIEnvironment) -> HTTPStatus:
        if intake.is_too_large(environ):
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        length = environ.get("CONTENT_LENGTH", "")
        body = environ["wsgi.input"].read(
            int(length) if length.isdecimal() else intake.LARGEST_BODY + 1
        )
        # A second try, since this thread's connection may date from before a database restart.
        for _ in range(2):
            try:
                return self._store(provider, body, environ)
            except Error:
                logger.exception("Could not store a webhook")
                connection.close()
        # The provider sends again whatever did not get a 200.
        return HTTPStatus.SERVICE_UNAVAILABLE

    def _store(self, provider: str, body: bytes, environ: WSGIEnvironment) -> HTTPStatus:
        if time.monotonic() < self._signers_until:
            status = intake.receive(provider, body, environ, self._signers)
            if status is not HTTPStatus.FORBIDDEN:
                return status
        reset_queries()
        self._signers = intake.signers()
        self._signers_until = time.monotonic() + SECRETS_KEPT_FOR
        return intake.receive_or_note(provider, body, environ, self._signers)
