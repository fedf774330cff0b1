"""The form in which a segment is built."""

import re
from typing import Any

from django import forms
from django.db.models import Q

from contacts import plain_values, segments
from contacts.details import field_key
from contacts.engagement import Tier, as_word
from contacts.models import Referral, Segment, Tag
from contacts.models.conditions import Conditions, ConsentState
from contacts.models.fields import FieldCondition, Operator
from core.forms import as_field_error
from core.guard.stale import GuardedForm
from optouts import typed
from spreadsheets.cells import tidy

TAG_LISTS = ["any_tags", "all_tags", "no_tags"]
MOST_FIELDS = 10
MOST_TAGS = 50
SPARE_ROWS = 1
ROW = ("field", "operator", "value")


def days(label: str) -> forms.IntegerField:
    label = f"{label} … days"
    return forms.IntegerField(label=label, required=False, min_value=1, max_value=3650)


def codes(label: str) -> forms.CharField:
    widget = forms.TextInput({"placeholder": "Codes such as IN, BR"})
    return forms.CharField(label=label, required=False, max_length=1000, widget=widget)


def ticks(label: str, model: type[Tag | Segment]) -> "forms.ModelMultipleChoiceField[Any]":
    return forms.ModelMultipleChoiceField(
        model.objects.all(), label=label, required=False, widget=forms.CheckboxSelectMultiple
    )


class SegmentForm(GuardedForm, forms.Form):
    name = forms.CharField(max_length=100)
    tiers = forms.MultipleChoiceField(
        label="In any of these tiers",
        required=False,
        choices=Tier.choices,
        widget=forms.CheckboxSelectMultiple,
    )
    read_days = days("Read a message in the last")
    not_read_days = days("Read nothing in the last")
    replied_days = days("Replied in the last")
    not_replied_days = days("Did not reply in the last")
    words = forms.CharField(
        label="Replied with",
        required=False,
        max_length=1000,
        widget=forms.TextInput({"placeholder": "YES, CONFIRM"}),
        help_text="Their whole reply, whatever its case, accents or politeness.",
    )
    word_days = days("Said so in the last")
    window_open = forms.NullBooleanField(
        label="Their 24-hour window",
        required=False,
        widget=forms.Select(
            choices=[("", "Open or closed"), (True, "Open now"), (False, "Closed")]
        ),
    )
    withheld_days = days("Had a message withheld in the last")
    not_withheld_days = days("Had none withheld in the last")
    countries = codes("In these countries")
    not_countries = codes("Not in these countries")
    consent = forms.ChoiceField(required=False, choices=[("", "Any"), *ConsentState.choices])
    from_ad = forms.NullBooleanField(
        label="Came from an ad",
        required=False,
        widget=forms.Select(choices=[("", "Either way"), (True, "Yes"), (False, "No")]),
    )
    ads = forms.MultipleChoiceField(
        label="From any of these ads", required=False, widget=forms.CheckboxSelectMultiple
    )
    any_tags = ticks("Has any of", Tag)
    all_tags = ticks("Has all of", Tag)
    no_tags = ticks("Has none of", Tag)
    excluded = ticks("Leave out everyone in", Segment)

    def __init__(self, data: Any, segment: Segment) -> None:
        self.segment = segment
        saved = segment.conditions() if segment.pk else Conditions()
        super().__init__(data, initial=_initial(segment, saved))
        self.fields["excluded"].queryset = Segment.objects.exclude(pk=segment.pk)  # type: ignore[attr-defined]
        # An ad that nobody is left from must stay ticked, or saving would widen the segment.
        ads = {ad: f"ad {ad}" for ad in saved.ads} | Referral.objects.labels()
        self.fields["ads"].choices = list(ads.items())  # type: ignore[attr-defined]
        self.row_count = min(len(saved.fields) + SPARE_ROWS, MOST_FIELDS)
        for n in range(MOST_FIELDS):
            self.fields[f"field_{n}"] = forms.CharField(
                label="Field", required=False, widget=forms.TextInput({"list": "field-names"})
            )
            self.fields[f"operator_{n}"] = forms.ChoiceField(
                label="Test", required=False, choices=Operator.choices, initial=Operator.IS
            )
            self.fields[f"value_{n}"] = forms.CharField(
                label="Value", required=False, max_length=255
            )
            if self.data.get(f"field_{n}") or self.data.get(f"value_{n}"):
                self.row_count = max(self.row_count, n + 1)

    def field_rows(self) -> list[list[forms.BoundField]]:
        return [[self[f"{part}_{n}"] for part in ROW] for n in range(MOST_FIELDS)]

    def conditions(self) -> Conditions:
        data = self.cleaned_data
        return Conditions(
            **{name: data[name] for name in Conditions.PLAIN},
            any_tags=[tag.pk for tag in data["any_tags"]],
            all_tags=[tag.pk for tag in data["all_tags"]],
            no_tags=[tag.pk for tag in data["no_tags"]],
            fields=data["fields"],
            excluded=[other.conditions() for other in data["excluded"]],
        )

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        others = Segment.objects.exclude(pk=self.segment.pk)
        # Commands take either, so a name must not be another segment's slug.
        if others.filter(Q(name__iexact=name) | Q(slug=name)).exists():
            raise forms.ValidationError("There is already a segment with this name.")
        return name

    def clean_words(self) -> list[str]:
        listed = [word for word in re.split("[,،]", self.cleaned_data["words"]) if word.strip()]
        for word in listed:
            if not as_word(word):
                raise forms.ValidationError(f"“{word.strip()}” must be one to three words.")
        return sorted(set(map(as_word, listed)))

    def clean_countries(self) -> list[str]:
        with as_field_error():
            return typed.regions(self.cleaned_data["countries"])

    def clean_not_countries(self) -> list[str]:
        with as_field_error():
            return typed.regions(self.cleaned_data["not_countries"])

    def clean_excluded(self) -> list[Segment]:
        with as_field_error():
            segments.check_exclusions(self.segment, self.cleaned_data["excluded"])
        return list(self.cleaned_data["excluded"])

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("word_days") and data.get("words") == []:
            self.add_error("words", "Say which words, or clear the number of days.")
        if data.get("ads") and data.get("from_ad") is False:
            self.add_error("ads", "Untick these, or nobody can be in the segment.")
        if len(data.get("all_tags", ())) > MOST_TAGS:
            self.add_error("all_tags", f"Choose {MOST_TAGS} at most.")
        data["fields"] = [test for n in range(MOST_FIELDS) if (test := self._field_test(n))]

    def _field_test(self, n: int) -> FieldCondition | None:
        """A half-filled row is an error. To drop it would widen the segment."""
        name, operator, value = (self.cleaned_data.get(f"{part}_{n}", "") for part in ROW)
        operator, value = operator or Operator.IS, tidy(value)
        needs_value = operator not in (Operator.FILLED, Operator.EMPTY)
        if not name and not value and needs_value:
            return None
        if not field_key(name):
            self.add_error(f"field_{n}", "Say which field.")
        elif needs_value and not value:
            self.add_error(f"value_{n}", "Give a value, or choose “is empty”.")
        elif operator in (Operator.ABOVE, Operator.BELOW):
            value = plain_values.of_text(value)
            if not value:
                advice = "Give a number such as 49.5, or a date such as 2027-01-31."
                self.add_error(f"value_{n}", advice)
        return FieldCondition(field_key(name), operator, value if needs_value else "")


def _initial(segment: Segment, saved: Conditions) -> dict[str, Any]:
    initial = {name: getattr(saved, name) for name in [*Conditions.PLAIN, *TAG_LISTS]}
    for name in ("words", "countries", "not_countries"):
        initial[name] = ", ".join(initial[name])
    for n, test in enumerate(saved.fields):
        initial |= {f"{part}_{n}": getattr(test, part) for part in ROW}
    excluded = (
        [exclusion.excluded_id for exclusion in segment.exclusions.all()] if segment.pk else []
    )
    return {**initial, "name": segment.name, "excluded": excluded}
