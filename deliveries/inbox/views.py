from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, HttpResponseForbidden
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST

from campaigns.models import Number
from deliveries.inbox import intake


@csrf_exempt
@require_http_methods(["GET", "POST"])
def meta(request: HttpRequest) -> HttpResponse:
    return _handshake(request) if request.method == "GET" else _receive("meta", request)


@csrf_exempt
@require_POST
def kapso(request: HttpRequest) -> HttpResponse:
    return _receive("kapso", request)


def _handshake(request: HttpRequest) -> HttpResponse:
    offered = request.GET.get("hub.verify_token", "")
    tokens = filter(None, (number.verify_token for number in Number.objects.all()))
    if request.GET.get("hub.mode") == "subscribe" and any(
        constant_time_compare(offered, token) for token in tokens
    ):
        return HttpResponse(request.GET.get("hub.challenge", ""), content_type="text/plain")
    return HttpResponseForbidden("That is not this workspace's verify token.", "text/plain")


def _receive(provider: str, request: HttpRequest) -> HttpResponse:
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    if not intake.is_too_large(request.META):
        body = request.read(intake.LARGEST_BODY + 1)
        status = intake.receive_or_note(provider, body, request.META, intake.signers())
    return HttpResponse(status.phrase, "text/plain", status)
