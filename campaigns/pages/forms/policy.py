"""The sending policy's form, and those of its two lists."""

from django import forms
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from campaigns.models import Policy, Price, TestRecipient
from campaigns.options import check_hours
from campaigns.pages.forms.campaign import clock_input
from contacts import lookup
from core.forms import as_field_error, as_form_error
from core.guard.stale import GuardedForm
from whatsapp import countries


class PolicyForm(GuardedForm, forms.ModelForm[Policy]):
    class Meta:
        model = Policy
        fields = [
            *("cap_hours", "cap_per_week", "resting_days", "quiet_start", "quiet_end"),
            *("exclude_inactive", "us_paused", "retry_default", "currency"),
        ]
        widgets = {"quiet_start": clock_input(), "quiet_end": clock_input()}
        labels = {
            "cap_hours": "Hours between two offers",
            "cap_per_week": "Offers in any 7 days",
            "resting_days": "Days of rest",
            "quiet_start": "Quiet from",
            "quiet_end": "Quiet until",
            "exclude_inactive": "Leave the inactive out of all marketing",
            "us_paused": "Skip US numbers",
            "retry_default": "Retry withheld messages in new campaigns",
            "currency": "Currency of prices and sales",
        }
        help_texts = {
            "cap_hours": "At least this many, for one person. 0 turns it off.",
            "cap_per_week": "At most this many, for one person. 0 turns it off.",
            "resting_days": "For someone whose offers WhatsApp withheld in three campaigns in a"
            " row. 0 turns it off.",
            "exclude_inactive": "They got three or more offers, and did not read, reply or click in"
            " 90 days. Some may only have turned read receipts off.",
            "us_paused": "Meta does not deliver marketing to US numbers, unless the person wrote"
            " in the last 24 hours. Turn this off only once Meta has lifted that.",
            "retry_default": "Each campaign has its own switch. A retry always waits 24 hours or"
            " more, and no setting changes that.",
            "currency": "Three letters, such as INR. A change converts no price or past sale.",
        }

    def clean_currency(self) -> str:
        currency: str = self.cleaned_data["currency"].upper()
        if not (len(currency) == 3 and currency.isascii() and currency.isalpha()):
            raise forms.ValidationError("Give the currency's three letters, such as INR.")
        return currency

    def clean(self) -> None:
        if not self.errors.keys() & {"quiet_start", "quiet_end"}:
            with as_form_error(self, "quiet_end"):
                check_hours(self.cleaned_data["quiet_start"], self.cleaned_data["quiet_end"])


class PriceForm(forms.ModelForm[Price]):
    country = forms.ChoiceField(
        choices=lambda: [("", "All other countries"), *countries.names().items()],
        required=False,
        widget=UnfoldAdminSelectWidget,
    )

    class Meta:
        model = Price
        fields = ["country", "category", "amount"]
        help_texts = {"amount": "For one delivered message, in the sending policy's currency."}

    def clean(self) -> None:
        # Django leaves a blank optional field out of its own check for duplicates.
        same = {name: self.cleaned_data.get(name) for name in ("country", "category")}
        if Price.objects.filter(**same).exclude(pk=self.instance.pk).exists():
            self.add_error("country", "This already has a price for that category.")


class TestRecipientForm(forms.ModelForm[TestRecipient]):
    phone = forms.CharField(
        widget=UnfoldAdminTextInputWidget,
        help_text="Only a phone of your own team: being on this list counts as its opt-in.",
    )

    class Meta:
        model = TestRecipient
        fields = ["name", "phone"]

    def clean_phone(self) -> str:
        with as_field_error():
            return lookup.read_number(self.cleaned_data["phone"], valid=True, infer_country=False)
