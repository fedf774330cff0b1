from datetime import date
from typing import Any

from django import forms

from campaigns.models import Campaign, TestRecipient
from campaigns.options import OPTIONS
from campaigns.pages.facts import Facts, stage
from campaigns.pages.forms.times import CampaignTimeField
from contacts.engagement import Tier
from contacts.models import Segment, Tag
from core.formatting import zone_name
from core.guard.stale import GuardedForm
from deliveries.impact import rounds
from deliveries.reports.cohorts import Cohort
from deliveries.reports.measures import MEASURES
from deliveries.reports.periods import Days
from deliveries.rules.outcomes import Reason

YEARS = range(2000, 2200)


class OfferForm(GuardedForm, forms.Form):
    offer_ends_at = CampaignTimeField(
        "offer_ends_at",
        help_text="Nothing is sent after this. With no time, it is the end of that day."
        " A later end plans the retries that then fit.",
        error_messages={"required": "Give a date for the offer's end."},
    )
    max_retries = forms.TypedChoiceField(
        label="Retry each person", choices=[(1, "Once"), (2, "Up to twice")], coerce=int
    )
    retry_timing = forms.ChoiceField(
        choices=Campaign.RetryTiming.choices, required=False, help_text=OPTIONS["retry_timing"].help
    )

    def __init__(self, campaign: Campaign, data: Any = None) -> None:
        initial = {"max_retries": campaign.max_retries, "retry_timing": campaign.retry_timing}
        super().__init__(data, initial=initial)
        self.campaign = campaign
        end = self.fields["offer_ends_at"]
        end.initial, end.label = campaign.offer_ends_at, f"Offer ends ({zone_name()})"
        # A draft's blank end follows its start, and a triggered campaign may run for good.
        end.required = not (campaign.is_draft or campaign.is_triggered)

    def facts(self) -> Facts:
        return stage(self.campaign)

    def changes(self) -> dict[str, Any]:
        given = {name: self.cleaned_data[name] for name in self.changed_data}
        return {name: value for name, value in given.items() if value != ""}


class TestForm(forms.Form):
    recipient = forms.ModelChoiceField(TestRecipient.objects.all())


class DaysField(forms.CharField):
    def clean(self, value: Any) -> Days | None:
        if not (text := super().clean(value)):
            return None
        try:
            first, last = map(date.fromisoformat, text.split(".."))
        except ValueError:
            raise forms.ValidationError("Give two dates, as 2027-01-01..2027-01-07.") from None
        if first > last or first.year not in YEARS or last.year not in YEARS:
            raise forms.ValidationError("Those dates are out of range.")
        return Days(first, last)


class MembersField(forms.CharField):
    def clean(self, value: Any) -> Tag | Segment | None:
        if not (key := super().clean(value)):
            return None
        kind, _, pk = key.partition(":")
        rows = {"tag": Tag.objects.all(), "segment": Segment.objects.all()}.get(kind)
        if rows is None or not pk:
            raise forms.ValidationError("Choose a segment or a tag.")
        found: Tag | Segment = forms.ModelChoiceField(rows).clean(pk)
        return found


class CohortForm(forms.Form):
    """Reads back `Cohort.query`."""

    show = forms.ChoiceField(choices=[(show, show) for show in MEASURES], required=False)
    campaign = forms.ModelChoiceField(Campaign.objects.all(), to_field_name="slug", required=False)
    days = DaysField(required=False)
    reason = forms.ChoiceField(choices=Reason.choices, required=False)
    round = forms.ChoiceField(choices=list(rounds.LABELS.items()), required=False)
    held_out = forms.NullBooleanField(required=False)
    started = DaysField(required=False)
    template = forms.CharField(required=False, strip=False)
    segment = forms.CharField(required=False, strip=False)
    tag = forms.CharField(required=False, strip=False)
    everyone = forms.NullBooleanField(required=False)
    tier = forms.ChoiceField(choices=Tier.choices, required=False)
    country = forms.CharField(required=False, max_length=3)
    members = MembersField(required=False)

    def clean(self) -> None:
        given = self._given()
        if "round" in given and "campaign" not in given:
            raise forms.ValidationError("A round belongs to one campaign.")
        first = given.get("show", "").startswith("first_")
        if given.keys() & {"tier", "country"} and not first:
            raise forms.ValidationError("Tier and country are kept for first attempts only.")

    def cohort(self) -> Cohort:
        return Cohort(**self._given())

    def _given(self) -> dict[str, Any]:
        # An empty tier or country is a group of its own: those for whom it was not known.
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if name in self.data and (value not in (None, "") or name in ("tier", "country"))
        }
