"""The messages that may be opt-outs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from core.pages import button, page, render_page, staff
from core.paging import keyset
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


@button("optouts.change_review", back=lambda request, pk: reverse("optouts:reviews"))
def decide(request: HttpRequest, pk: int) -> str:
    decision = request.POST.get("decision", "")
    reviews.close(get_object_or_404(Review, pk=pk), decision, staff(request))
    return f"{Review.Decision(decision).label}."
