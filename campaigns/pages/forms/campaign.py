"""The campaign form. It gathers options for `campaigns.states`, which holds the rules."""

from typing import Any

from django import forms
from django.db.models import Q
from django.utils import timezone

from campaigns import checks, options
from campaigns.models import Campaign, Number, Policy, Template
from campaigns.models.campaign import MAX_HOLDOUT_PERCENT
from campaigns.models.template import APPROVED
from campaigns.pages.forms.times import CampaignTimeField
from contacts.models import Segment, Tag
from core.formatting import zone_name
from core.refusals import Refusal

TIMES = ("starts_at", "offer_ends_at")


def clock_input() -> forms.TimeInput:
    return forms.TimeInput({"type": "time"}, format="%H:%M")


def _flag(label: str, help_text: str = "") -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=help_text, required=False)


class CampaignForm(forms.Form):
    name = forms.CharField(
        label="Campaign name", max_length=200, help_text="Only your team sees this."
    )
    audience = forms.ChoiceField(label="Send to")
    exclude_inactive = _flag(
        "Leave out inactive people",
        "They were sent three or more offers, and have not read, replied or clicked in 90 days.",
    )
    exclude_unlikely = _flag(
        "Leave out those least likely to be reached",
        "Going by whom WhatsApp has withheld your messages from before.",
    )
    holdout_percent = forms.IntegerField(
        label="Hold out a share of the audience (%)",
        required=False,
        min_value=0,
        max_value=MAX_HOLDOUT_PERCENT,
        help_text="A random group that is sent nothing, to show what the campaign really earned.",
    )
    number = forms.ModelChoiceField(Number.objects.all(), label="From", empty_label=None)
    template = forms.ModelChoiceField(Template.objects.none(), empty_label="Choose a template")
    translate = _flag(
        "Send each person their own language",
        "Where the template has a translation. Everyone else gets the language chosen above.",
    )
    link_url = forms.CharField(
        label="Tracked link leads to",
        required=False,
        widget=forms.URLInput({"placeholder": "https://"}),
        help_text="Put {link} in a variable. Each person gets a link of their own to this"
        " address, so that clicks are counted.",
    )
    accept_template = _flag(
        "Use the template as it is now",
        "Those not yet sent get the wording and languages that Meta has today.",
    )
    starts_at = CampaignTimeField(
        "starts_at",
        required=False,
        help_text="With no time, it is the start of that day. Blank is when you launch.",
    )
    offer_ends_at = CampaignTimeField(
        "offer_ends_at",
        required=False,
        help_text="Nothing is sent after this. With no time, it is the end of that day."
        " Blank is 7 days after the start.",
    )
    own_hours = _flag("Use other quiet hours for this campaign")
    quiet_start = forms.TimeField(label="Quiet from", required=False, widget=clock_input())
    quiet_end = forms.TimeField(
        label="Until",
        required=False,
        widget=clock_input(),
        help_text="By each person's own clock. Leave both blank for no quiet hours.",
    )
    retry = _flag(
        "Retry withheld messages",
        "WhatsApp holds offers back from people who have had a lot of marketing lately. We try"
        " again after 24 hours, and never after the offer ends.",
    )
    max_retries = forms.TypedChoiceField(
        label="How often",
        coerce=int,
        choices=[(1, "Once, after 24 hours"), (2, "Twice: after 24 hours, then after 48 more")],
    )
    send_on_reply = _flag(
        "Send when they write",
        "If someone whose offer was withheld writes to you, send it then. Meta does not count"
        " that toward the person's limit, but does not promise that it arrives.",
    )
    only_on_reply = _flag(
        "Only when they write",
        "Broadcast nothing. Until the offer ends, send it to each person as they write in.",
    )

    def __init__(self, data: Any, campaign: Campaign, preset: dict[str, str]) -> None:
        super().__init__(data, initial={**_initial(campaign), **preset})
        self.campaign = campaign
        self.fields["audience"].choices = _audiences()  # type: ignore[attr-defined]
        self._offer_templates()
        for name in TIMES:
            self.fields[name].initial = getattr(campaign, name)
        self.fields["starts_at"].label = f"Start ({zone_name()})"
        self.fields["offer_ends_at"].label = f"Offer ends ({zone_name()})"
        self.fields["own_hours"].help_text = _usual_hours(Policy.load())
        if Number.objects.count() == 1:
            self.fields["number"].widget = forms.HiddenInput()
        editable = options.editable(campaign)
        for name, field in self.fields.items():
            option = {"audience": "tag", "accept_template": "params"}.get(name, name)
            field.disabled = option not in editable

    def options(self) -> dict[str, Any]:
        """What is valid so far, and may change."""
        given = {
            name: value
            for name, value in self.cleaned_data.items()
            if name in options.OPTIONS and not self.fields[name].disabled
        }
        if (audience := self.cleaned_data.get("audience")) and self.campaign.is_draft:
            kind, _, pk = audience.partition(":")
            given["tag"] = Tag.objects.get(pk=pk) if kind == "tag" else None
            given["segment"] = Segment.objects.get(pk=pk) if kind == "segment" else None
        return given

    def clean_holdout_percent(self) -> int:
        return int(self.cleaned_data["holdout_percent"] or 0)

    def clean(self) -> None:
        cleaned = self.cleaned_data
        for name in ("link_url", "own_hours"):
            try:
                self._clean_option(name)
            except Refusal as refusal:
                self.add_error(name, str(refusal))
        number, template = cleaned.get("number"), cleaned.get("template")
        if self.campaign.is_draft:
            if number and template and number.account_id != template.account_id:
                self.add_error("template", f"This belongs to another account than {number}.")
            times = Campaign(**{name: cleaned.get(name) for name in TIMES})
            for problem in checks.schedule_problems(times, timezone.now()):
                self.add_error("offer_ends_at", problem)

    def _clean_option(self, name: str) -> None:
        cleaned = self.cleaned_data
        typed = cleaned.get(name)
        if name == "link_url":
            cleaned.update(options.clean({name: typed}))
        elif typed:
            options.check_hours(cleaned.get("quiet_start"), cleaned.get("quiet_end"))

    def _offer_templates(self) -> None:
        accounts = Number.objects.values("account_id")
        usable = Q(status=APPROVED, account_id__in=accounts) & ~Q(
            category=Template.Category.AUTHENTICATION
        )
        field: Any = self.fields["template"]
        field.label_from_instance = _template_label
        wanted = Template.objects.filter(usable | Q(pk=self.campaign.template_id))
        field.queryset = wanted.defer("components")


def _initial(campaign: Campaign) -> dict[str, Any]:
    plain = options.OPTIONS - {"number", "template", "tag", "segment", "params", "media", *TIMES}
    initial = {name: getattr(campaign, name) for name in plain}
    if campaign.pk:
        audience = f"tag:{campaign.tag_id}" if campaign.tag_id else f"segment:{campaign.segment_id}"
        initial |= {"audience": audience, "template": campaign.template_id}
    return {**initial, "number": campaign.number_id}


def _audiences() -> list[tuple[str, Any]]:
    groups = {
        "Segments": [(f"segment:{segment.pk}", segment.name) for segment in Segment.objects.all()],
        "Tags": [(f"tag:{tag.pk}", tag.name) for tag in Tag.objects.all()],
    }
    return [("", "Choose a segment or a tag"), *(item for item in groups.items() if item[1])]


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
