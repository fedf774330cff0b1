"""The period that a page's address asks for, and its figures as a file."""

from datetime import date
from typing import Any

from django import forms
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils import timezone

from campaigns.models import Campaign, Policy
from core import clock, downloads
from core.forms import errors_in_words
from core.pages import page
from deliveries.pages.marketing.forms import YEARS
from deliveries.reports import totals
from deliveries.reports.activity import step_totals
from deliveries.reports.periods import Days

PRESETS = {"7": "7 days", "30": "30 days", "91": "13 weeks"}
USUAL = "30"


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date", "class": "rp-input"}, "%Y-%m-%d")
    default_error_messages = {"invalid": "Give a date, such as 2027-01-08."}

    def validate(self, day: date | None) -> None:
        if day and day.year not in YEARS:
            raise forms.ValidationError(f"The year {day.year} cannot be meant.")


class DatesForm(forms.Form):
    """Either date may be left out."""

    since = DayField(label="From", required=False)
    until = DayField(label="To", required=False)

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            raise forms.ValidationError("The first date is after the last.")

    @property
    def dates(self) -> tuple[date | None, date | None]:
        if not self.is_valid():
            return None, None
        return self.cleaned_data["since"], self.cleaned_data["until"]


class PeriodForm(DatesForm):
    """Two dates, or else the last so many `days`."""

    presets = PRESETS

    @property
    def preset(self) -> str:
        asked = self.data.get("days", "")
        return "" if any(self.dates) else asked if asked in PRESETS else USUAL

    @property
    def days(self) -> Days:
        since, until = self.dates
        until = until or max(timezone.localdate(clock.now()), since or date.min)
        return Days(since, until) if since else Days.until(until, int(self.preset or USUAL))


@page("campaigns.view_campaign")
def export(request: HttpRequest, slug: str = "") -> HttpResponseBase:
    """A row for each bar of the charts: Home's, or one campaign's."""
    campaign = get_object_or_404(Campaign, slug=slug) if slug else None
    if not (period := PeriodForm(request.GET)).is_valid():
        raise Http404(errors_in_words(period))
    days = period.days
    header = ["From", "To", *totals.columns(totals.RATES, Policy.load().currency)]
    rows: list[list[Any]] = [
        [step.first, step.last, *totals.cells(totals.RATES, its)]
        for step, its in step_totals(days, campaign)
    ]
    name = f"{slug or 'results'}-{days.first}-to-{days.last}"
    return downloads.download(name, request.GET.get("format", "csv"), header, rows)
