"""The campaign form, made from `campaigns.options`."""

import re
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.db.models import Q

from campaigns import checks, options, received, reply_words
from campaigns.models import Campaign, Number, Policy, Template
from campaigns.models.campaign import MAX_HOLDOUT_PERCENT
from campaigns.models.template import APPROVED
from campaigns.pages.forms import kinds
from campaigns.pages.forms.kinds import SendMode
from campaigns.pages.forms.times import CampaignTimeField
from contacts.models import Segment, Tag
from core import clock
from core.formatting import zone_name
from core.forms import as_form_error
from core.times import short_duration


def clock_input() -> forms.TimeInput:
    return forms.TimeInput({"type": "time"}, format="%H:%M")


class LengthField(forms.CharField):
    """A length of time such as 2h, which its option reads."""

    def prepare_value(self, value: Any) -> Any:
        return short_duration(value) if isinstance(value, timedelta) else value

    def to_python(self, value: Any) -> str | None:
        return super().to_python(self.prepare_value(value))

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


class WordsField(forms.CharField):
    """Words with commas between them. One inside a word is dropped, as matching ignores it."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return ", ".join(" ".join(word.replace(",", " ").split()) for word in value)

    def clean(self, value: Any) -> list[str]:
        return re.split("[,;،，、]", super().clean(self.prepare_value(value)))


EVERYONE = "everyone"
# The rest have no field to themselves: `audience`, `kinds` and `ValuesForm` stand for them.
LABELLED = [
    option
    for option in options.OPTIONS.values()
    if option.label and option.name not in kinds.REPLY_OPTIONS
]
# Each of the form's own fields can change when this option can.
STANDS_FOR = {
    "audience": "tag",
    "kind": "only_on_reply",
    "when_they_write": "send_on_reply",
    "accept_template": "params",
}
STARTS_WHEN = [("", "Your shop reports an event"), ("on", "Someone enters the audience")]
EVENT_INPUT = forms.TextInput({"list": "rp-event-names", "autocomplete": "off"})
# Where the model's own form field will not do.
OVERRIDES: dict[str, dict[str, Any]] = {
    "holdout_percent": {"required": False, "max_value": MAX_HOLDOUT_PERCENT},
    "link_url": {
        "form_class": forms.CharField,
        "widget": forms.URLInput({"placeholder": "https://"}),
    },
    "quiet_start": {"widget": clock_input()},
    "quiet_end": {"widget": clock_input()},
    "retry_timing": {"required": False},
    "on_event": {"widget": EVENT_INPUT},
    "cancel_on": {"widget": EVENT_INPUT},
}


class CampaignForm(forms.Form):
    kind = forms.ChoiceField(
        label="Kind of campaign", choices=SendMode.choices, widget=forms.RadioSelect, required=False
    )
    when_they_write = forms.ChoiceField(
        label="When one of them writes to you",
        help_text="For 24 hours after someone writes, Meta does not count an offer toward their"
        " limit. It does not promise that it arrives.",
        widget=forms.RadioSelect,
        required=False,
    )
    audience = forms.ChoiceField(label="Send to")
    number = forms.ModelChoiceField(Number.in_use.all(), label="From", empty_label=None)
    template = forms.ModelChoiceField(Template.objects.none(), empty_label="Choose a template")
    accept_template = forms.BooleanField(
        label="Use the template as it is now",
        required=False,
        help_text="Those not yet sent get the wording and languages that Meta has today.",
    )

    def __init__(self, data: Any, campaign: Campaign, preset: dict[str, str]) -> None:
        super().__init__(data, initial={**_initial(campaign), **preset})
        self.campaign = campaign
        self.fields.update({option.name: _field(option, campaign) for option in LABELLED})
        blank, *groups = audience_choices()
        self.fields["audience"].choices = [blank, (EVERYONE, "Everyone"), *groups]  # type: ignore[attr-defined]
        self.fields["when_they_write"].choices = kinds.writings(campaign)  # type: ignore[attr-defined]
        self._offer_templates()
        self.fields["own_hours"].help_text = _usual_hours(Policy.load())
        if [number.pk for number in Number.in_use.all()] == [campaign.number_id]:
            self.fields["number"].widget = forms.HiddenInput()
        self.editable = options.editable(campaign)
        for name, field in self.fields.items():
            field.disabled = STANDS_FOR.get(name, name) not in self.editable

    def options(self) -> dict[str, Any]:
        """What is valid so far, and may change."""
        given = {name: value for name, value in self.cleaned_data.items() if name in self.editable}
        if (audience := self.cleaned_data.get("audience")) and self.campaign.is_draft:
            kind, _, pk = audience.partition(":")
            given["everyone"] = kind == EVERYONE
            given["tag"] = Tag.objects.get(pk=pk) if kind == "tag" else None
            given["segment"] = Segment.objects.get(pk=pk) if kind == "segment" else None
        return given

    def kind_choices(self) -> list[tuple[Any, str]]:
        return [(radio, kinds.EXAMPLES[radio.data["value"]]) for radio in self["kind"]]

    def event_names(self) -> list[str]:
        return received.names()

    def button_words(self) -> list[str]:
        return reply_words.on_buttons()

    def clean_holdout_percent(self) -> int:
        return int(self.cleaned_data["holdout_percent"] or 0)

    def clean_retry_timing(self) -> str:
        return str(self.cleaned_data["retry_timing"] or self.campaign.retry_timing)

    def clean(self) -> None:
        cleaned = self.cleaned_data
        self._clean_kind()
        for name in [option.name for option in LABELLED if option.name in cleaned]:
            with as_form_error(self, name):
                cleaned[name] = options.OPTIONS[name].clean(cleaned[name])
        if cleaned.get("own_hours"):
            with as_form_error(self, "own_hours"):
                options.check_hours(cleaned.get("quiet_start"), cleaned.get("quiet_end"))
        number, template = cleaned.get("number"), cleaned.get("template")
        is_foreign = number and template and number.account_id != template.account_id
        if is_foreign and "template" in self.editable:
            self.add_error("template", f"This belongs to another account than {number}.")
        if self.campaign.is_draft:
            times = Campaign(**{name: cleaned.get(name) for name in ("starts_at", "offer_ends_at")})
            for problem in checks.schedule_problems(times, clock.now()):
                self.add_error("offer_ends_at", problem)

    def _clean_kind(self) -> None:
        cleaned, kind = self.cleaned_data, self.cleaned_data.get("kind", "")
        for name, blank in kinds.out_of_sight(cleaned).items():
            self.errors.pop(name, None)
            cleaned[name] = blank
        cleaned |= kinds.reply_options(kind, cleaned.get("when_they_write", ""))
        if kind == SendMode.ASK and not any(map(str.strip, cleaned.get("reply_words", ()))):
            self.add_error("reply_words", "Give the word that people are to reply with.")
        needs_event = kind == SendMode.TRIGGER and not cleaned.get("on_entry")
        if needs_event and cleaned.get("on_event") == "":
            self.add_error("on_event", "Give the name of the event that starts it.")

    def _offer_templates(self) -> None:
        accounts = Number.in_use.values("account_id")
        usable = Q(status=APPROVED, account_id__in=accounts) & ~Q(
            category=Template.Category.AUTHENTICATION
        )
        field: Any = self.fields["template"]
        field.label_from_instance = _template_label
        wanted = Template.objects.filter(usable | Q(pk=self.campaign.template_id))
        field.queryset = wanted.defer("components")


def _field(option: options.Option, campaign: Campaign) -> Any:
    if option.type is datetime:
        label, initial = f"{option.label} ({zone_name()})", getattr(campaign, option.name)
        return CampaignTimeField(
            option.name, label=label, help_text=option.help, required=False, initial=initial
        )
    if option.type is timedelta:
        return LengthField(label=option.label, help_text=option.help, required=False)
    if option.name == "on_entry":
        return forms.TypedChoiceField(
            label="It starts when",
            choices=STARTS_WHEN,
            coerce=bool,
            empty_value=False,  # type: ignore[arg-type]
            widget=forms.RadioSelect,
            required=False,
        )
    if option.name in options.EXCLUSIONS:
        return forms.ModelMultipleChoiceField(
            Tag.objects.all() if option.name == "exclude_tags" else Segment.objects.all(),
            label=option.label,
            required=False,
            widget=forms.CheckboxSelectMultiple({"class": "rp-ticks"}),
            error_messages={"invalid_choice": "One that you ticked has just been deleted."},
        )
    if option.name == "reply_words":
        help_text = f"{option.help} Put commas between them."
        return WordsField(label=option.label, help_text=help_text, required=False)
    overrides = OVERRIDES.get(option.name, {})
    return option.field.formfield(label=option.label, help_text=option.help, **overrides)


def _initial(campaign: Campaign) -> dict[str, Any]:
    initial = {option.name: getattr(campaign, option.name) for option in LABELLED}
    if campaign.pk:
        audience = f"tag:{campaign.tag_id}" if campaign.tag_id else f"segment:{campaign.segment_id}"
        audience = EVERYONE if campaign.everyone else audience
        initial |= {"audience": audience, "template": campaign.template_id}
    initial |= {"number": campaign.number_id, "on_entry": "on" if campaign.on_entry else ""}
    return initial | kinds.initial(campaign)


def audience_choices() -> list[tuple[str, Any]]:
    groups = {
        "Segments": [(f"segment:{segment.pk}", segment.name) for segment in Segment.objects.all()],
        "Tags": [(f"tag:{tag.pk}", tag.name) for tag in Tag.objects.all()],
    }
    return [("", "Choose an audience"), *(item for item in groups.items() if item[1])]


def _template_label(template: Template) -> str:
    kind = "marketing" if template.is_marketing else template.category.lower()
    return f"{template} · {kind}" + ("" if template.is_approved else " · not approved")


def _usual_hours(policy: Policy) -> str:
    if policy.quiet_start is None or policy.quiet_end is None:
        return "The sending policy has none."
    return (
        f"Otherwise no marketing goes from {policy.quiet_start:%H:%M} to {policy.quiet_end:%H:%M},"
        " by each person's own clock."
    )
