"""The forms of the import pages."""

from collections.abc import Iterator
from typing import Any

import phonenumbers
from django import forms

from contacts import tagging
from contacts.imports.plans import LABELS, Plan
from core.forms import as_field_error
from optouts.ledger import LONGEST_TEXT
from optouts.models import OptInScope
from spreadsheets import Row, dates, encodings, limits
from spreadsheets.cells import join_list, letter, split_list, tidy
from spreadsheets.columns import consent_columns
from spreadsheets.columns.headers import Role
from whatsapp import countries

EXAMPLES = 3


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Your file",
        help_text="CSV, Excel, vCard, text or JSON Lines, up to"
        f" {limits.MAX_BYTES // limits.MEGABYTE} MB and {limits.MAX_ROWS:,} rows.",
        widget=forms.FileInput(attrs={"data-most-bytes": limits.MAX_BYTES}),
    )
    sheet = forms.CharField(
        required=False, help_text="Leave it blank for the first sheet that has phone numbers."
    )
    encoding = forms.ChoiceField(
        required=False,
        help_text="Choose one only if accents came out wrong.",
        choices=[("", "Work it out"), *encodings.NAMES.items()],
    )


class EncodingForm(forms.Form):
    encoding = forms.ChoiceField(label="Read it as", choices=list(encodings.NAMES.items()))

    def current(self) -> str:
        return encodings.NAMES.get(name := str(self.initial["encoding"]), name)


def _countries() -> list[tuple[str, str]]:
    names = countries.names()
    named = sorted((names.get(code, code), code) for code in phonenumbers.SUPPORTED_REGIONS)
    return [
        ("", "None: they all have one"),
        *(
            (code, f"{name} (+{phonenumbers.country_code_for_region(code)})")
            for name, code in named
        ),
    ]


class PlanForm(forms.Form):
    """A choice for each column, and what holds for every row."""

    region = forms.ChoiceField(
        label="Country of numbers that have no country code", required=False, choices=_countries
    )
    tags = forms.CharField(
        label="Tag everyone in the file",
        required=False,
        max_length=10 * tagging.LONGEST,
        help_text="A campaign can go to a tag. Put commas between several.",
    )
    consent = forms.CharField(
        label="Where these people opted in",
        required=False,
        max_length=LONGEST_TEXT,
        help_text="Such as “checkout form”. Fill it in only if they agreed to WhatsApp messages"
        " from you. A “no” or “unsubscribed” in the file still holds.",
    )
    as_entry = forms.BooleanField(
        label="Treat them as newcomers",
        required=False,
        help_text="Whoever this brings into the audience of a welcome campaign is sent it.",
    )
    consent_scope = forms.ChoiceField(
        label="Their opt-in covers",
        required=False,
        choices=OptInScope.choices,
        help_text="Updates are utility messages, such as news of an order.",
    )
    consent_wording = forms.CharField(
        label="What they agreed to",
        required=False,
        max_length=LONGEST_TEXT,
        widget=forms.Textarea(attrs={"rows": 2}),
        help_text="The words that they saw. They are kept as proof.",
    )
    date_order = forms.ChoiceField(
        label="The date 01/02/2024 is",
        required=False,
        choices=dates.ORDERS,
    )

    def __init__(self, data: Any, plan: Plan, header: list[str], sample: list[Row]) -> None:
        super().__init__(data, initial=vars(plan) | {"tags": join_list(plan.tags)})
        self.plan, self.header, self.sample = plan, header, sample
        for index, role in enumerate(plan.roles):
            self.fields[f"column_{index}"] = forms.ChoiceField(
                label=tidy(header[index])[:100] or f"Column {letter(index)}",
                choices=[(choice.value, label) for choice, label in LABELS.items()],
                initial=role.value,
                widget=forms.Select(attrs={"class": "rp-input"}),
            )

    def columns(self) -> Iterator[tuple[forms.BoundField, list[str]]]:
        """Each column's field, with a few of its values."""
        for index in range(len(self.header)):
            values = dict.fromkeys(row.cells[index] for row in self.sample if row.cells[index])
            yield self[f"column_{index}"], list(values)[:EXAMPLES]

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        roles = [Role(data[f"column_{index}"]) for index in range(len(self.header))]
        self.plan = Plan(
            roles,
            region=data["region"],
            tags=split_list(data["tags"]),
            consent=data["consent"],
            consent_wording=data["consent_wording"],
            consent_scope=data["consent_scope"] or OptInScope.ALL.value,
            as_entry=data["as_entry"],
            date_order=data["date_order"] or consent_columns.date_order(roles, self.sample),
        )
        with as_field_error():
            self.plan.check()
