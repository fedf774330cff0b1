"""Each provider's webhook address."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.db import reset_queries
from django.http import HttpRequest, HttpResponse, HttpResponseForbidden, HttpResponseNotAllowed
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt

from campaigns.models import Number
from deliveries.inbox.intake import Receiver
from whatsapp.providers import PROVIDERS


@csrf_exempt
def webhook(request: HttpRequest, provider: str) -> HttpResponse:
    if request.method == "POST":
        status = Receiver().answer(provider, request.META, request.read)
        return HttpResponse(status.phrase, "text/plain", status)
    allowed = ["GET", "POST"] if PROVIDERS[provider].handshake else ["POST"]
    return _handshake(request) if request.method in allowed else HttpResponseNotAllowed(allowed)


def _handshake(request: HttpRequest) -> HttpResponse:
    offered = request.GET.get("hub.verify_token", "")
    tokens = filter(None, (number.verify_token for number in Number.objects.all()))
    if request.GET.get("hub.mode") == "subscribe" and any(
        constant_time_compare(offered, token) for token in tokens
    ):
        return HttpResponse(request.GET.get("hub.challenge", ""), content_type="text/plain")
    return HttpResponseForbidden("That is not this workspace's verify token.", "text/plain")


def skip_middleware(django: WSGIApplication) -> WSGIApplication:
    """Hand a POST straight to the receiver: Django's middleware costs more than storing it does."""
    receiver, providers = Receiver(), {f"/webhooks/{name}/": name for name in PROVIDERS}

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        provider = providers.get(environ.get("PATH_INFO", ""))
        if provider is None or environ["REQUEST_METHOD"] != "POST":
            return django(environ, start_response)
        if settings.DEBUG:
            reset_queries()
        status = receiver.answer(provider, environ, environ["wsgi.input"].read)
        headers = [("Content-Type", "text/plain"), ("Content-Length", str(len(status.phrase)))]
        start_response(f"{status.value} {status.phrase}", headers)
        return [status.phrase.encode()]

    return application


app_name = "webhooks"
urlpatterns = [path(f"{name}/", webhook, {"provider": name}, name) for name in PROVIDERS]
