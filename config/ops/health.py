"""Is it running? Two addresses for a monitor, and a page for an admin."""

from datetime import timedelta

from django.db import Error
from django.db.migrations.recorder import MigrationRecorder
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django_q.models import Failure

from campaigns.models import Number, Policy
from core import audit, clock
from core.pages import button, page, render_page, staff
from core.paging import keyset
from core.refusals import Refusal
from deliveries.housekeeping import health
from deliveries.inbox import intake
from deliveries.models import SetAside
from deliveries.sending import holds

NO_DATABASE = "The database does not answer."
NO_ROOM = "Webhooks cannot be stored: the database is full, locked or read-only."


@never_cache
@require_safe
def web(request: HttpRequest) -> HttpResponse:
    try:
        MigrationRecorder.Migration.objects.exists()
    except Error:
        return _answer(NO_DATABASE)
    return _answer("" if intake.can_store() else NO_ROOM)


@never_cache
@require_safe
def workers(request: HttpRequest) -> HttpResponse:
    try:
        problem = health.status(clock.now()).problem
    except Error:
        return _answer(NO_DATABASE)
    return _answer(problem if intake.can_store() else NO_ROOM)


@page("deliveries.view_heartbeat")
@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    now = clock.now()
    status = health.status(now)
    moments = {
        "beat": status.beat_at,
        "oldest_webhook": status.oldest_webhook_at,
        "oldest_due": status.oldest_due_at,
        "last_webhook": status.last_webhook_at,
    }
    numbers = [(number, holds.number_hold(number, now)) for number in Number.in_use.all()]
    set_aside = keyset(request, SetAside.objects.all(), size=20, order=["-pk"])
    return render_page(
        request,
        "config/health.html",
        "Health",
        status=status,
        age={name: at and max(now - at, timedelta()) for name, at in moments.items()},
        sending_paused=Policy.load().sending_paused,
        numbers=numbers,
        unready=[(n, hold) for n, hold in numbers if hold or n.has_wrong_secret or not n.heard_at],
        page=set_aside,
        failed_tasks=Failure.objects.count(),
    )


@button(
    "deliveries.view_setaside", "campaigns.change_policy", back=lambda *_, **__: reverse("health")
)
def release(request: HttpRequest, pk: int) -> str:
    holding = SetAside.objects.holding().filter(pk=pk)
    if not ((event := holding.first()) and holding.update(holds="")):
        raise Refusal("That event no longer holds anything back.")
    audit.log(staff(request), event, "Released the sends that waited for an event set aside.")
    return "Released. What waited will go within five minutes."


def _answer(problem: str) -> HttpResponse:
    return HttpResponse(
        f"{problem or 'ok'}\n", "text/plain; charset=utf-8", status=503 if problem else 200
    )
