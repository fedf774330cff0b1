"""The form for writing a template."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django import forms
from django.core.validators import RegexValidator

from campaigns.messages.authoring import Part, TemplateDraft, opt_out_label
from campaigns.messages.versions import tracked_prefix
from campaigns.models import Media, Number, Template
from campaigns.options import WEB_ADDRESS
from campaigns.pages.forms.files import MediaField
from contacts import lookup
from core.forms import as_field_error
from optouts.keywords import actions
from optouts.models import Intent
from whatsapp import templates
from whatsapp.templates import CARD_COUNTS, HEADER, MAX_LABEL, MEDIA, SlotKind
from whatsapp.values import Json, integer

HOUR = 3600
MOST_REPLIES = 6  # Of ten buttons, with a link, a phone, a code and the opt-out.
MOST_VARIABLES = 100
CAROUSELS = {"image_cards": SlotKind.IMAGE, "video_cards": SlotKind.VIDEO}
FORMATS = {
    SlotKind.TEXT.value: "Text only",
    SlotKind.IMAGE.value: "An image above the text",
    SlotKind.VIDEO.value: "A video above the text",
    SlotKind.DOCUMENT.value: "A document above the text",
    SlotKind.LOCATION.value: "A place on a map above the text",
    "image_cards": "A carousel of images",
    "video_cards": "A carousel of videos",
}
CARDS = [f"card.{index}." for index in range(max(CARD_COUNTS))]  # What their fields start with.


def _text(label: str, limit: int, help_text: str = "", **attrs: Any) -> forms.CharField:
    widget = forms.TextInput({"dir": "auto", **attrs})
    return forms.CharField(
        label=label, max_length=limit, help_text=help_text, required=False, widget=widget
    )


def _check_address(url: str) -> None:
    if "{" in (fixed := url.removesuffix("{{1}}")):
        raise forms.ValidationError("The address can have one variable, {{1}}, at its end.")
    WEB_ADDRESS(fixed)


def _address(label: str, help_text: str = "", placeholder: str = "https://") -> forms.CharField:
    field = _text(label, templates.MAX_URL, help_text, placeholder=placeholder)
    field.validators.append(_check_address)
    return field


def _sample_fields(prefix: str, *kinds: SlotKind) -> dict[str, forms.Field]:
    return {
        prefix + kind: MediaField(kind, prefix + HEADER, label=f"Sample {kind}") for kind in kinds
    }


def _card_fields(prefix: str) -> dict[str, forms.Field]:
    text = forms.Textarea({"rows": 2, "dir": "auto", "maxlength": templates.MAX_CARD_BODY})
    usual = "As under Buttons"
    return {
        **_sample_fields(prefix, *CAROUSELS.values()),
        f"{prefix}body": forms.CharField(label="Text (optional)", required=False, widget=text),
        f"{prefix}link_url": _address("Its own link address", placeholder=usual),
        f"{prefix}reply": _text("Its own quick reply", MAX_LABEL, placeholder=usual),
    }


class TemplateForm(forms.Form):
    """It has the fields of every format, and `reprise/template.js` shows the chosen one's."""

    number = forms.ModelChoiceField(
        Number.in_use.all(), label="For the account of", empty_label=None
    )
    name = forms.CharField(
        max_length=512,
        validators=[RegexValidator(r"\A[a-z0-9_]+\Z", "Use small letters, digits and _ only.")],
        help_text="Like winter_sale. A translation takes the same name.",
    )
    language = forms.CharField(
        initial="en",
        validators=[RegexValidator(r"\A[a-z]{2,3}(_[A-Z]{2,3})?\Z", "Write it like en or pt_BR.")],
        widget=forms.TextInput({"list": "languages", "autocomplete": "off"}),
        help_text="Meta's code for it, like en or pt_BR.",
    )
    category = forms.ChoiceField(
        label="Kind",
        choices=[
            (Template.Category.MARKETING, "Marketing: offers, news and anything that sells"),
            (Template.Category.UTILITY, "Utility: news of an order or an account, with no offer"),
        ],
    )
    format = forms.ChoiceField(choices=FORMATS, required=False)
    card_count = forms.ChoiceField(
        label="Cards",
        choices=[(count, count) for count in CARD_COUNTS],
        required=False,
        help_text="Every campaign sends this many.",
    )
    header = _text("Header (optional)", templates.MAX_HEADER)
    body = forms.CharField(
        label="Message",
        widget=forms.Textarea({"rows": 6, "dir": "auto", "maxlength": templates.MAX_BODY}),
        help_text="Write a variable as {{first_name}}. *Bold*, _italic_ and ~struck~ work too.",
    )
    footer = _text("Footer (optional)", templates.MAX_FOOTER)
    opt_out = forms.BooleanField(
        label="Add a button to stop promotions",
        initial=True,
        required=False,
        help_text="People who can opt out in one tap are less likely to block you. Marketing only.",
    )
    opt_out_label = _text(
        "Its label", MAX_LABEL, "Blank uses ours, in the template's language where we have it."
    )
    replies = forms.CharField(
        label="Quick replies, one on each line",
        required=False,
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
        help_text="A reply opens a 24-hour window, in which WhatsApp does not count your offers.",
    )
    link_label = _text("Link button's label", MAX_LABEL)
    link_url = _address("Its address", "It may end in {{1}}.")
    track_link = forms.BooleanField(
        label="Count its clicks",
        required=False,
        help_text="Leave the address blank: each campaign says where the button leads.",
    )
    phone_label = _text("Call button's label", MAX_LABEL)
    phone = _text("Its phone number", 40, "With the country code.")
    code = _text(
        "Copy-code button: an example code",
        templates.MAX_CODE,
        "Each campaign gives the real one. Marketing only.",
    )
    ttl_hours = forms.IntegerField(
        label="Time to live (hours)",
        required=False,
        min_value=12,
        max_value=720,
        help_text="Meta drops a message that it could not deliver in this time; blank is 30 days."
        " It counts only for marketing sent through the Marketing Messages API.",
    )

    def __init__(
        self, data: Any = None, files: Any = None, initial: dict[str, Any] | None = None
    ) -> None:
        super().__init__(data, files, initial=initial)
        if Number.in_use.values("account_id").distinct().order_by().count() == 1:
            self.fields["number"].widget = forms.HiddenInput()
            self.initial.setdefault("number", Number.in_use.first())
        self.fields.update(_sample_fields("", *MEDIA))
        for prefix in CARDS:
            self.fields.update(_card_fields(prefix))
        self._source = self.initial if data is None else data
        format, count = self._typed("format"), integer(self._typed("card_count")) or 0
        self._card_kind = CAROUSELS.get(format)
        self._cards = CARDS[: max(count, min(CARD_COUNTS))] if self._card_kind else []
        self._header_kind = (
            SlotKind(format) if format in (*MEDIA, SlotKind.LOCATION) else SlotKind.TEXT
        )
        wanted = dict(islice(self._examples_wanted(), MOST_VARIABLES))
        self.fields.update({name: _text(label, 200) for name, label in wanted.items()})
        self.example_fields = [self[name] for name in wanted]
        self.example_names = " ".join(wanted)

    def card_fields(self) -> list[dict[str, forms.BoundField]]:
        names = ("image", "video", "body", "link_url", "reply")
        return [{name: self[prefix + name] for name in names} for prefix in CARDS]

    def samples_named(self) -> dict[str, Media]:
        """Stand-ins for the files that are chosen and not sent yet, by slot key."""
        return {
            prefix + HEADER: file
            for prefix, part in self.draft().parts.items()
            if isinstance(field := self.fields.get(name := prefix + part.header_kind), MediaField)
            and (file := field.named_in(self.data, name))
        }

    def draft(self) -> TemplateDraft:
        """From whatever is valid so far, for the preview's sake."""
        cleaned, ttl = self.cleaned_data, self.cleaned_data.get("ttl_hours")
        message = Part(
            body=self._typed("body"),
            header_kind=self._header_kind,
            header=self._header(),
            sample=cleaned.get(self._header_kind),
            footer="" if self._cards else self._typed("footer"),
            header_example=self._typed("header_example"),
            examples=self._examples(""),
            buttons=[] if self._cards else self._buttons(""),
        )
        return TemplateDraft(
            **{part: cleaned.get(part, "") for part in ("name", "language", "category")},
            message=message,
            cards=[self._card(prefix) for prefix in self._cards],
            ttl_seconds=ttl * HOUR if ttl and self._is_marketing() else None,
        )

    def clean_replies(self) -> list[str]:
        lines = map(templates.collapse, self.cleaned_data["replies"].splitlines())
        replies = list(dict.fromkeys(filter(None, lines)))
        if len(replies) > MOST_REPLIES or any(len(reply) > MAX_LABEL for reply in replies):
            raise forms.ValidationError(
                f"Give up to {MOST_REPLIES} replies, each of {MAX_LABEL} characters at most."
            )
        return replies

    def clean_phone(self) -> str:
        text = self.cleaned_data["phone"]
        with as_field_error():
            return lookup.read_number(text, valid=True, infer_country=False) if text else ""

    def clean(self) -> None:
        draft = self.draft()
        self._add_faults(draft.faults(self.cleaned_data.get("number")))
        self._add_faults(self._faults(draft))

    def _add_faults(self, faults: Iterable[tuple[str, str]]) -> None:
        for name, fault in faults:
            if name not in self.errors:
                self.add_error(name, fault)

    def _faults(self, draft: TemplateDraft) -> list[tuple[str, str]]:
        get = self.cleaned_data.get
        has_link, opt_out = [self._link(prefix) for prefix in self._cards or [""]], self._opt_out()
        verdict = actions.verdict_on(opt_out) if opt_out else None
        number, same = get("number"), {"name": draft.name, "language": draft.language}
        is_taken = number and number.templates.filter(**same).exists()
        checks = [
            ("name", is_taken, "This name is already taken in this language."),
            ("link_label", any(has_link) and not get("link_label"), "Give the button a label."),
            ("link_url", get("link_label") and not all(has_link), "Give the button an address."),
            ("link_url", get("link_url") and get("track_link"), "Leave it blank to count clicks."),
            ("phone_label", get("phone") and not get("phone_label"), "Give the button a label."),
            ("phone", get("phone_label") and not get("phone"), "Give the button a number."),
            (
                "opt_out_label",
                opt_out and (verdict is None or verdict.action != Intent.OPT_OUT),
                f"No opt-out rule matches “{opt_out}”, so a tap would do nothing. Choose another"
                " label, or ask an admin to add it to the rules.",
            ),
            *((f.name, not get(f.name), "Meta's reviewers need one.") for f in self.example_fields),
            *(
                (prefix + part.header_kind, not part.sample, "Meta's reviewers need one.")
                for prefix, part in draft.parts.items()
                if part.header_kind in MEDIA and "format" not in self.errors
            ),
        ]
        return [(part, fault) for part, failed, fault in checks if failed]

    def _typed(self, name: str) -> str:
        # Browsers send each line break as two characters.
        return str(self._source.get(name, "")).replace("\r\n", "\n").strip()

    def _header(self) -> str:
        return "" if self._cards or self._header_kind != SlotKind.TEXT else self._typed("header")

    def _examples_wanted(self) -> Iterator[tuple[str, str]]:
        if templates.variables(self._header()):
            yield "header_example", "Example of the header's variable"
        for number, prefix in enumerate(["", *self._cards]):
            place = f" on card {number}" if prefix else ""
            for name in templates.variables(self._typed(f"{prefix}body")):
                yield f"{prefix}example:{name}", f"Example of {{{{{name}}}}}{place}"

    def _examples(self, prefix: str) -> dict[str, str]:
        return {
            name.partition(":")[2]: templates.collapse(value)
            for name, value in self.cleaned_data.items()
            if name.startswith(f"{prefix}example:")
        }

    def _card(self, prefix: str) -> Part:
        kind = self._card_kind or SlotKind.IMAGE
        return Part(
            body=self._typed(f"{prefix}body"),
            header_kind=kind,
            sample=self.cleaned_data.get(prefix + kind),
            examples=self._examples(prefix),
            buttons=self._buttons(prefix),
        )

    def _link(self, prefix: str) -> str:
        get = self.cleaned_data.get
        usual = f"{tracked_prefix()}{{{{1}}}}" if get("track_link") else get("link_url", "")
        return str((prefix and get(f"{prefix}link_url")) or usual)

    def _is_marketing(self) -> bool:
        return self.cleaned_data.get("category") == Template.Category.MARKETING

    def _opt_out(self) -> str:
        if not (self.cleaned_data.get("opt_out") and self._is_marketing()):
            return ""
        return self._typed("opt_out_label") or opt_out_label(self.cleaned_data.get("language", ""))

    def _buttons(self, prefix: str) -> list[Json]:
        get, buttons = self.cleaned_data.get, list[Json]()
        if label := get("link_label"):
            url = self._link(prefix)
            example = {"example": [url.replace("{{1}}", "example")]} if "{{1}}" in url else {}
            buttons.append({"type": "URL", "text": label, "url": url, **example})
        if label := get("phone_label"):
            buttons.append({"type": "PHONE_NUMBER", "text": label, "phone_number": get("phone")})
        if get("code") and self._is_marketing() and not prefix:
            buttons.append({"type": "COPY_CODE", "example": get("code")})
        # Meta wants quick replies side by side.
        labels = [own] if (own := get(f"{prefix}reply")) else get("replies", [])
        replies = dict.fromkeys(filter(None, [*labels, self._opt_out()]))
        return buttons + [{"type": "QUICK_REPLY", "text": reply} for reply in replies]
