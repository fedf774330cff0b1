"""The messages that may be opt-outs."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from core.pages import page, render_page, staff
from core.paging import keyset
from core.refusals import Refusal
from optouts.keywords import reviews
from optouts.models import Review


@page("optouts.view_review")
def index(request: HttpRequest) -> HttpResponse:
    decided = "decided" in request.GET
    rows = Review.objects.filter(closed_at__isnull=not decided)
    return render_page(
        request,
        "optouts/reviews.html",
        "Possible opt-outs",
        page=keyset(request, rows, order=["-pk" if decided else "pk"]),
        decided=decided,
    )


@page("optouts.change_review")
@require_POST
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    review, decision = get_object_or_404(Review, pk=pk), request.POST.get("decision", "")
    try:
        reviews.close(review, decision, staff(request))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, f"{Review.Decision(decision).label}.")
    return redirect("optouts:reviews")
