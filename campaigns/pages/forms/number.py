"""The form that connects a number. It takes secrets in, and never shows one."""

from typing import Any

from django import forms
from django.utils.text import capfirst

from campaigns.models import Number
from campaigns.models.number import MAX_RATE
from campaigns.numbers.credentials import SECRETS
from core.guard.stale import GuardedForm
from whatsapp.providers import DEFAULT, PROVIDERS, choices

SHOWN = (
    *("provider", "phone_number_id", "account_id", "api_url"),
    *("marketing_api", "legacy_limit_codes", "watch_outside"),
)


def _secret(label: str, *hints: str) -> forms.CharField:
    help_text = capfirst(", or ".join(hints)) + "."
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class NumberForm(GuardedForm, forms.Form):
    provider = forms.ChoiceField(choices=choices)
    phone_number_id = forms.CharField(
        label="Phone number ID", help_text="Meta's ID for the number, not the phone number itself."
    )
    account_id = forms.CharField(
        label="Account ID", help_text="The WhatsApp Business, or Messaging, account that has it."
    )
    token = _secret("Token", *(each.token_hint for each in PROVIDERS.values()))
    webhook_secret = _secret("Webhook secret", *(each.secret_hint for each in PROVIDERS.values()))
    verify_token = _secret(
        "Verify token", "Meta only. Make one up, and type the same into Meta's webhook settings"
    )
    api_url = forms.CharField(
        label="API address",
        required=False,
        help_text=f"Blank is the provider's own, such as {DEFAULT.api_url}. If you change it,"
        " enter the token again.",
    )
    rate = forms.IntegerField(
        label="Messages a second",
        required=False,
        min_value=1,
        max_value=MAX_RATE,
        help_text="Blank goes by what Meta reports.",
    )
    marketing_api = forms.BooleanField(
        label="Send marketing through the Marketing Messages API",
        required=False,
        help_text="Meta then honours a template's time to live. The limit on how much marketing"
        " one person gets still applies, and a higher max price does not lift it.",
    )
    watch_outside = forms.BooleanField(
        label="Watch outside messages",
        required=False,
        help_text="For a number that another tool sends from too. Our offers then keep their"
        " distance from its offers, and Home shows how many of those Meta withholds.",
    )
    legacy_limit_codes = forms.BooleanField(
        label="Legacy limit codes",
        required=False,
        help_text="Only for a gateway that reports a withheld message as error 1026 or 131026.",
    )

    def __init__(self, data: Any, number: Number | None) -> None:
        super().__init__(data)
        self.number = number
        if number is None:
            self.fields["token"].required = self.fields["webhook_secret"].required = True
            return
        self.initial = {name: getattr(number, name) for name in SHOWN}
        self.initial["rate"] = number.rate_override
        if number.api_url == number.provider_details.api_url:
            self.initial["api_url"] = ""
        self.fields["phone_number_id"].disabled = True
        for name in SECRETS:
            if getattr(number, f"sealed_{name}"):
                self.fields[name].widget.attrs["placeholder"] = "Stored. Leave blank to keep it."

    def clean_phone_number_id(self) -> str:
        typed: str = self.cleaned_data["phone_number_id"]
        if self.number is None and Number.in_use.filter(phone_number_id=typed).exists():
            raise forms.ValidationError("This number is already connected.")
        return typed

    def settings(self) -> dict[str, Any]:
        """The arguments of `numbers.connect`."""
        cleaned = self.cleaned_data
        api_url = cleaned["api_url"] or PROVIDERS[cleaned["provider"]].api_url
        return {**cleaned, "api_url": api_url, "clear_rate": cleaned["rate"] is None}
