"""The base of each form in which staff type someone's number."""

from typing import Any

from django import forms
from phonenumbers import SUPPORTED_REGIONS

from contacts import lookup
from core.forms import as_field_error
from core.refusals import Refusal
from optouts import typed
from whatsapp import countries


def _countries() -> list[tuple[str, str]]:
    names = countries.names().items()
    return [("", "Choose a country"), *(item for item in names if item[0] in SUPPORTED_REGIONS)]


class PhoneLookupForm(forms.Form):
    """When the number is unclear, `contacts/which_number.html` offers people and countries."""

    # Declared here, so that it is cleaned before a subclass's number.
    region = forms.ChoiceField(label="Its country", choices=_countries, required=False)

    choices: tuple[lookup.PhoneChoice, ...] = ()
    lacks_country = False

    def read_number(self, text: str, **options: Any) -> str:
        self.lacks_country = bool(typed.digits(text)) and not typed.has_country(text)
        with as_field_error():
            try:
                return lookup.read_number(text, self.cleaned_data.get("region", ""), **options)
            except lookup.AmbiguousNumber as unclear:
                self.choices = tuple(unclear.choices)
                raise Refusal("It has no country code. Who do you mean?") from None
