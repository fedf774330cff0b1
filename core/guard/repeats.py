"""A form that is sent twice acts once, and answers as it did the first time.

Django masks the CSRF token afresh for each page. So the same token with the same values is a double
click or a reload, and never a second decision.
"""

import base64
import json
import time
from datetime import timedelta
from hashlib import blake2b
from typing import Any

from cryptography.fernet import Fernet
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from core import clock
from core.models import Submission
from core.pages import next_url, referring_page

LONGEST_WAIT = 30
# After this, or from a page that Back has restored, the first answer would pass for a new one.
REPLAYED_FOR = timedelta(minutes=2)
RESTORED = "restored"
ALREADY_SENT = "This form was sent earlier, so nothing was done this time. The page is now fresh."
UNFINISHED = "This was already sent, and has not finished. Look at what it did before trying again."


class Fingerprint:
    """The row's key and the answer's cipher. Neither gives away the other, or what was typed."""

    def __init__(self, request: HttpRequest) -> None:
        files = [(file.name, file.size) for _, some in request.FILES.lists() for file in some]
        values = sorted(item for item in request.POST.lists() if item[0] != RESTORED)
        sent = [request.user.pk, request.get_full_path(), values, files]
        digest = blake2b(json.dumps(sent).encode()).digest()
        self.key = digest[:32].hex()
        self._cipher = Fernet(base64.urlsafe_b64encode(digest[32:]))

    def seal(self, response: HttpResponse) -> str:
        cookies = [cookie.OutputString() for cookie in response.cookies.values()]
        body = base64.b64encode(response.content).decode()
        answer = [response.status_code, dict(response.headers), cookies, body]
        return self._cipher.encrypt(json.dumps(answer).encode()).decode()

    def unseal(self, sealed: str) -> HttpResponse:
        status, headers, cookies, body = json.loads(self._cipher.decrypt(sealed))
        response = HttpResponse(base64.b64decode(body), status=status, headers=headers)
        for cookie in cookies:
            response.cookies.load(cookie)
        return response


class ActOnceMiddleware(MiddlewareMixin):
    """It stands outside the messages' middleware, so that the answer includes their cookie."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> Any:
        if first := request.META.get("reprise.first_submission"):
            submission = Submission.objects.filter(key=first.key)
            if isinstance(response, HttpResponse):
                submission.update(answer=first.seal(response))
            else:
                submission.delete()  # A download leaves its page open, to be asked for again.
        return response

    def process_view(
        self, request: HttpRequest, view: Any, args: Any, kwargs: Any
    ) -> HttpResponse | None:
        return None if getattr(view, "csrf_exempt", False) else earlier_answer(request)


def earlier_answer(request: HttpRequest) -> HttpResponse | None:
    """None the first time. A view that checks the token itself must also ask this itself."""
    if not _is_form(request):
        return None
    fingerprint, until = Fingerprint(request), time.monotonic() + LONGEST_WAIT
    while time.monotonic() < until:
        submission, is_first = Submission.objects.get_or_create(
            key=fingerprint.key, defaults={"at": clock.now()}
        )
        if is_first:
            request.META["reprise.first_submission"] = fingerprint
            return None
        if submission.answer:
            return _again(request, fingerprint.unseal(submission.answer), submission)
        time.sleep(0.05)
    messages.warning(request, UNFINISHED)
    return redirect(next_url(request) or "admin:index")


def _again(request: HttpRequest, answer: HttpResponse, first: Submission) -> HttpResponse:
    if RESTORED not in request.POST and clock.now() - first.at < REPLAYED_FOR:
        return answer
    messages.warning(request, ALREADY_SENT)
    return redirect(answer.get("Location") or referring_page(request) or "admin:index")


def _is_form(request: HttpRequest) -> bool:
    # htmx posts only previews, which change nothing.
    if request.method != "POST" or "HX-Request" in request.headers:
        return False
    if not request.user.is_authenticated:
        return False
    return bool(len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH)
