from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Count, F, Max, Q, QuerySet, Sum

from campaigns.messages import media
from campaigns.models import Campaign, Media, Number, Template
from campaigns.models.campaign import TRIGGERED
from contacts.pages.phone_lookup import PhoneLookupForm
from core import clock
from core.forms import as_field_error
from core.guard.stale import checksum
from core.paging import is_id
from deliveries.models import Attachment, Delivery
from deliveries.rules.outcomes import Outcome, Reason
from deliveries.support import answering, causes, lookup
from deliveries.support.conversations import Conversation
from deliveries.support.lookup import Subject
from optouts.models import Scope
from whatsapp import templates

LARGEST_ID = 2**63 - 1
LONGEST_NOTE = 1000
NO_CODE = -1


class FilterForm(forms.Form):
    """Which of the deliveries that did not arrive. It is read from the address of the page."""

    SHOWN = {"": "To review", "reviewed": "Reviewed", "all": "All"}
    PERIODS = {"": "Any time", "1": "Last 24 hours", "7": "Last 7 days", "30": "Last 30 days"}

    campaign = forms.ModelChoiceField(
        Campaign.objects.exclude(launched_at=None).only("slug", "name"),
        to_field_name="slug",
        empty_label="All campaigns",
        required=False,
    )
    days = forms.ChoiceField(label="Campaign started", choices=PERIODS, required=False)
    show = forms.ChoiceField(choices=SHOWN, required=False)
    outcome = forms.ChoiceField(choices=Outcome.choices, required=False)
    reason = forms.ChoiceField(choices=Reason.choices, required=False)
    code = forms.IntegerField(min_value=NO_CODE, max_value=2**31 - 1, required=False)

    def matching(self) -> QuerySet[Delivery]:
        """Whether reviewed or not."""
        chosen = self.cleaned_data
        # `+ 0` keeps SQLite on the causes' index. By a campaign's own, it would read every row.
        found = causes.missed().alias(of=F("campaign_id") + 0)
        if chosen["campaign"]:
            found = found.filter(of=chosen["campaign"].pk)
        for name in ("outcome", "reason"):
            if chosen[name]:
                found = found.filter(**{name: chosen[name]})
        if chosen["code"] is not None:
            found = found.filter(error_code=None if chosen["code"] == NO_CODE else chosen["code"])
        if chosen["days"]:
            since = clock.now() - timedelta(days=int(chosen["days"]))
            recent = Q(of__in=Campaign.objects.filter(starts_at__gte=since).values("pk"))
            if triggered := list(Campaign.objects.filter(TRIGGERED).values_list("pk", flat=True)):
                recent |= Q(of__in=triggered, created_at__gte=since)
            found = found.filter(recent)
        return found

    def shown(self) -> QuerySet[Delivery]:
        match self.cleaned_data["show"]:
            case "all":
                return self.matching()
            case "reviewed":
                return self.matching().exclude(causes.UNREVIEWED)
        return self.matching().filter(causes.UNREVIEWED)

    def members(self) -> dict[str, int]:
        """It differs once one has joined the list, left it or gone again. The index has it all."""
        return {
            "The list": checksum(self.shown().aggregate(Count("pk"), Sum("pk"), Max("sent_at")))
        }


class IdsField(forms.TypedMultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        return is_id(value)


class ActionForm(forms.Form):
    ACTIONS = {
        "review": "Mark reviewed",
        "reopen": "Put back to review",
        "note": "Add note",
        "resend": "Send again",
    }

    action = forms.ChoiceField(choices=ACTIONS)
    ids = IdsField(label="Deliveries", coerce=int, required=False)
    everything = forms.BooleanField(required=False)
    note = forms.CharField(max_length=LONGEST_NOTE, required=False)
    accept_risk = forms.BooleanField(required=False)

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["ids"] or self.cleaned_data["everything"]):
            raise ValidationError("Select at least one delivery first.")


class PersonForm(PhoneLookupForm):
    q = forms.CharField(label="Number", max_length=255)

    def clean_q(self) -> Subject:
        with as_field_error():
            return lookup.find(self.cleaned_data["q"], self.read_number)

    @property
    def subject(self) -> Subject:
        subject: Subject = self.cleaned_data["q"]
        return subject


class PersonOptOutForm(PersonForm):
    scope = forms.ChoiceField(choices=Scope.choices)


class SendOfferForm(PersonForm):
    campaign = forms.ModelChoiceField(Campaign.objects.all(), to_field_name="slug")
    seen = forms.IntegerField(min_value=0, max_value=LARGEST_ID, required=False)


class ConversationForm(PersonForm):
    seen = forms.IntegerField(min_value=0, max_value=LARGEST_ID)

    conversation: Conversation

    def clean(self) -> None:
        if self.errors.keys() & {"q", "seen"}:
            return
        reply = self.subject.replies.filter(pk=self.cleaned_data["seen"]).first()
        if reply is None:
            raise ValidationError("That conversation is no longer on record.")
        self.conversation = Conversation(self.subject, reply.number, clock.now())


class AssignForm(ConversationForm):
    user = forms.ModelChoiceField(User.objects.none(), label="Handled by", required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["user"].queryset = answering.colleagues()  # type: ignore[attr-defined]


class AnswerForm(ConversationForm):
    text = forms.CharField(label="Your answer", required=False)
    file = forms.FileField(required=False)

    def clean_text(self) -> str:
        # A browser sends two characters for each line break, and counted one.
        return str(self.cleaned_data["text"]).replace("\r\n", "\n")

    def clean_file(self) -> Media | None:
        if not (upload := self.cleaned_data["file"]):
            return None
        if upload.size > Attachment.LARGEST:
            raise ValidationError(f"{upload.name} is over {Attachment.MOST_MEGABYTES} MB.")
        with as_field_error():
            return media.read(upload.name, upload)


class SendForm(forms.Form):
    """The number to send from, and a box for each of a template's values."""

    number = forms.ModelChoiceField(Number.objects.none(), label="Send from", empty_label=None)

    def __init__(self, template: Template, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        numbers = Number.in_use.filter(account_id=template.account_id)
        self.fields["number"].queryset = numbers  # type: ignore[attr-defined]
        slots = templates.read(template.components).slots
        self.slots = [slot for slot in slots if slot.kind != templates.SlotKind.PAYLOAD]
        for slot in self.slots:
            self.fields[f"value-{slot.key}"] = forms.CharField(
                label=slot.key.replace("_", " ").replace(".", " ").capitalize(),
                required=slot.required,
                max_length=templates.MAX_URL,
                initial=f"{{{slot.key}}}" if slot.key in ("first_name", "name") else "",
                help_text=f"For example: {slot.example}" if slot.example else "",
            )

    @property
    def params(self) -> dict[str, str]:
        """As typed so far, so that a preview can be drawn before all are valid."""
        return {slot.key: self[f"value-{slot.key}"].value() or "" for slot in self.slots}
