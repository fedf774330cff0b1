from typing import Any

from django import forms
from django.conf import settings

from core.forms import as_field_error
from optouts import typed
from optouts.ledger import LONGEST_TEXT
from optouts.ledger.rules import Standing
from optouts.list_rows import Choices
from spreadsheets import dates, encodings


class ImportForm(forms.Form):
    file = forms.FileField(help_text="CSV, text, Excel or vCard, with phone numbers.")
    region = forms.CharField(
        label="Country (optional)",
        required=False,
        initial=lambda: settings.DEFAULT_REGION,
        help_text="Two letters, such as IN or BR, for numbers that have no country code.",
    )
    phone_column = forms.CharField(
        label="Phone column (optional)",
        required=False,
        help_text="Its name or letter. Needed only if the file has several.",
    )
    consent_column = forms.CharField(
        label="Consent column (optional)",
        required=False,
        help_text="The one that tells who said no, if the preview misses it.",
    )
    date_order = forms.ChoiceField(
        label="The date 01/02/2024 is", required=False, choices=dates.ORDERS
    )
    encoding = forms.ChoiceField(
        required=False, choices=[("", "Work it out"), *encodings.NAMES.items()]
    )
    everyone = forms.BooleanField(
        label="Everyone in the file opted out, whatever its columns say", required=False
    )

    @property
    def choices(self) -> Choices:
        return Choices(**{name: self.cleaned_data[name] for name in self.fields if name != "file"})

    def clean_region(self) -> str:
        with as_field_error():
            return typed.region(self.cleaned_data["region"])


class LiftForm(forms.Form):
    own = forms.BooleanField(label="Lift the opt-out that they gave us", required=False)
    meta = forms.BooleanField(
        label="Lift the stop that they set in WhatsApp",
        required=False,
        help_text="WhatsApp still refuses marketing until they resume it there.",
    )
    reason = forms.CharField(
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 3}),
        help_text="Kept in the ledger with your name.",
    )

    def __init__(self, *args: Any, standing: Standing, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, is_in_force in [("own", standing.own), ("meta", standing.meta)]:
            if not is_in_force:
                del self.fields[name]

    def clean(self) -> None:
        if not (self.cleaned_data.get("own") or self.cleaned_data.get("meta")):
            raise forms.ValidationError("Tick the opt-out to lift.")
