"""The deliveries that did not arrive: by cause, then by person."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from campaigns.models import Campaign, Policy
from core import clock, progress
from core.formatting import counted
from core.forms import errors_in_words, valid
from core.guard.stale import require_unchanged, shown_input
from core.pages import button, page, render_page, staff
from core.paging import keyset
from core.refusals import Refusal
from deliveries.models import Delivery
from deliveries.pages.support.forms import NO_CODE, ActionForm, FilterForm
from deliveries.pages.support.person import way_back
from deliveries.rules.outcomes import Outcome
from deliveries.sending import holds
from deliveries.support import causes, reviewing
from deliveries.support.causes import Cause, Duty

TILES = {
    Outcome.FAILED: "a real fault",
    Outcome.UNKNOWN: "may have arrived",
    Outcome.UNDELIVERABLE: "check the number",
    Outcome.RETRY_SCHEDULED: "withheld, going again",
    Outcome.WITHHELD: "no retry planned",
}


@page("deliveries.review_delivery")
def overview(request: HttpRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    if not form.is_valid():
        return _start_over(request, form)
    totals: Counter[Outcome] = Counter()
    groups: dict[Duty, list[dict[str, Any]]] = {duty: [] for duty in Duty}
    for cause, count in causes.count_causes(form.shown()):
        totals[cause.outcome] += count
        code = NO_CODE if cause.outcome is Outcome.FAILED and cause.code is None else cause.code
        url = _list_url(request, outcome=cause.outcome, reason=cause.reason, code=code)
        groups[cause.about.duty].append({"cause": cause, "people": count, "url": url})
    found = [(duty, rows) for duty, rows in groups.items() if rows]
    return render_page(
        request,
        "deliveries/support/failures.html",
        "Failed deliveries",
        form=form,
        holds=_holds(),
        tiles=[(o, totals[o], note, _list_url(request, outcome=o)) for o, note in TILES.items()],
        urgent=[group for group in found if group[0] in causes.NEEDS_SOMEONE],
        calm=[group for group in found if group[0] not in causes.NEEDS_SOMEONE],
    )


@page("deliveries.review_delivery")
def listing(request: HttpRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    if not form.is_valid():
        return _start_over(request, form)
    counts = form.matching().aggregate(all=Count("pk"), open=Count("pk", filter=causes.UNREVIEWED))
    counts = {"": counts["open"], "reviewed": counts["all"] - counts["open"], "all": counts["all"]}
    # Ids first, which the index alone can sort, and then only this page's rows.
    ids = keyset(request, form.shown().only("pk"), order=["-pk"])
    rows = Delivery.objects.filter(pk__in=[row.pk for row in ids.rows]).order_by("-pk")
    rows = rows.select_related("contact", "campaign", "reviewed_by")
    title, advice = _heading(form)
    return render_page(
        request,
        "deliveries/support/cause.html",
        title,
        advice=advice,
        form=form,
        page=ids,
        shown=shown_input({**reviewing.states(rows), **form.members()}),
        rows=[(row, Cause.of(row.outcome, row.reason, row.error_code).about) for row in rows],
        tabs=[(key, label, counts[key]) for key, label in form.SHOWN.items()],
        total=counts[form.cleaned_data["show"]],
        is_one_cause=bool(advice),
    )


@button("deliveries.review_delivery", back=way_back)
def act(request: HttpRequest) -> HttpResponse | str:
    asked, user = valid(ActionForm(request.POST)).cleaned_data, staff(request)
    current: Mapping[str, str | int]
    if asked["everything"]:
        listed = valid(FilterForm(request.GET))
        chosen, current = listed.shown(), listed.members()
    else:
        chosen = Delivery.objects.filter(pk__in=asked["ids"]).select_related("contact", "campaign")
        # A note is true whatever has become of the delivery since.
        current = {} if asked["action"] == "note" else reviewing.states(chosen)
    try:
        require_unchanged(request.POST, current)
    except Refusal as refusal:
        return _ask_again(request, asked, chosen, current, str(refusal))

    if asked["note"] and (erased := chosen.exclude(contact__erased_at=None).count()):
        people = counted(erased, reviewing.DELIVERIES)
        messages.warning(request, f"No note is kept about an erased person, so not on {people}.")
    match asked["action"]:
        case "resend":
            return _resend(request, chosen, asked["note"], accept_risk=asked["accept_risk"])
        case "note":
            noted = reviewing.annotate(chosen, user, asked["note"])
            return progress.answer(noted) if noted else redirect(way_back(request))
    reviewed = asked["action"] == "review"
    return progress.answer(reviewing.mark(chosen, user, reviewed=reviewed, note=asked["note"]))


def _ask_again(
    request: HttpRequest,
    asked: dict[str, Any],
    chosen: QuerySet[Delivery],
    current: Mapping[str, str | int],
    problem: str,
) -> HttpResponse:
    """A page of its own, so that the selection and the note are not lost."""
    now_chosen = counted(chosen.count(), reviewing.DELIVERIES)
    if asked["everything"]:
        problem = f"Nothing was done. The list has changed meanwhile, and now has {now_chosen}."
    return render_page(
        request,
        "deliveries/support/changed.html",
        "This has changed",
        problem=problem,
        asked=asked,
        label=f"{ActionForm.ACTIONS[asked['action']]}: {now_chosen}",
        shown=shown_input(current),
        back=way_back(request),
    )


def _resend(
    request: HttpRequest, chosen: QuerySet[Delivery], note: str, *, accept_risk: bool
) -> HttpResponse:
    ids = reviewing.resendable_ids(chosen)
    chosen = (
        Delivery.objects.filter(pk__in=ids).select_related("contact", "campaign").order_by("pk")
    )
    unknown = [delivery for delivery in chosen if delivery.outcome == Outcome.UNKNOWN]
    if not accept_risk and unknown:
        return render_page(
            request,
            "deliveries/support/resend.html",
            "They may get it twice",
            ids=ids,
            unknown=unknown,
            note=note,
            shown=shown_input(reviewing.states(chosen)),
            back=way_back(request),
        )
    if note:
        reviewing.annotate(chosen, staff(request), note)
    resent = reviewing.resend(chosen, staff(request), accept_risk=accept_risk)
    for sentence in resent.planned:
        messages.success(request, sentence)
    for sentence in resent.refused:
        messages.warning(request, sentence)
    return redirect(way_back(request))


def _holds() -> dict[str, list[Campaign]]:
    """A fault of the account fails no delivery: it stops campaigns, so those are shown instead."""
    now, policy = clock.now(), Policy.load()
    live = Campaign.objects.filter(state__in=[Campaign.State.RUNNING, Campaign.State.PAUSED])
    found: dict[str, list[Campaign]] = {}
    for campaign in live.select_related("number"):
        if hold := holds.hold_on(campaign, now, policy):
            found.setdefault(hold, []).append(campaign)
    return found


def _heading(form: FilterForm) -> tuple[str, str]:
    outcome, reason, code = (form.cleaned_data[name] for name in ("outcome", "reason", "code"))
    if not outcome or outcome in (Outcome.QUEUED, Outcome.ACCEPTED, Outcome.DELIVERED):
        return "Everything that did not arrive", ""
    if outcome == Outcome.FAILED and code is None:
        return str(Outcome.FAILED.label), ""
    about = Cause.of(outcome, reason, code).about
    return about.title, about.advice


def _list_url(request: HttpRequest, **cause: object) -> str:
    kept = {name: request.GET.get(name) for name in ("campaign", "days", "show")}
    query = {name: value for name, value in (cause | kept).items() if value not in (None, "")}
    return reverse("support:cause", query=query)


def _start_over(request: HttpRequest, form: FilterForm) -> HttpResponse:
    messages.error(request, f"That filter is not one that we know. {errors_in_words(form)}")
    return redirect("support:failures")
