"""The form for writing a template."""

from typing import Any

from django import forms
from django.core.validators import RegexValidator

from campaigns.messages.authoring import TemplateDraft, opt_out_label
from campaigns.messages.versions import tracked_prefix
from campaigns.models import Number, Template
from campaigns.models.template import DELETED
from campaigns.options import WEB_ADDRESS
from contacts import lookup
from core.forms import as_field_error
from optouts.keywords import actions
from optouts.models import Action
from whatsapp import templates
from whatsapp.templates import MAX_LABEL, Json

HOUR = 3600
MOST_REPLIES = 6  # Of ten buttons, with a link, a phone, a code and the opt-out.
MOST_VARIABLES = 100


def _text(label: str, limit: int, help_text: str = "", **attrs: Any) -> forms.CharField:
    widget = forms.TextInput({"dir": "auto", **attrs})
    return forms.CharField(
        label=label, max_length=limit, help_text=help_text, required=False, widget=widget
    )


class TemplateForm(forms.Form):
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
    link_url = _text(
        "Its address", templates.MAX_URL, "It may end in {{1}}.", placeholder="https://"
    )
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

    def __init__(self, data: Any = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        if Number.in_use.values("account_id").distinct().order_by().count() == 1:
            self.fields["number"].widget = forms.HiddenInput()
            self.initial.setdefault("number", Number.in_use.first())
        source = self.initial if data is None else data
        wanted = {
            f"example:{name}": f"Example of {{{{{name}}}}}"
            for name in templates.variables(source.get("body", ""))[:MOST_VARIABLES]
        }
        if templates.variables(source.get("header", "")):
            wanted = {"header_example": "Example of the header's variable", **wanted}
        self.fields.update({name: _text(label, 200) for name, label in wanted.items()})
        self.example_fields = [self[name] for name in wanted]
        self.example_names = " ".join(wanted)

    def draft(self) -> TemplateDraft:
        """From whatever is valid so far, for the preview's sake."""
        cleaned, ttl = self.cleaned_data, self.cleaned_data.get("ttl_hours")
        return TemplateDraft(
            **{part: cleaned.get(part, "") for part in ("name", "language", "category")},
            **{part: self._typed(part) for part in ("header", "body", "footer", "header_example")},
            examples={
                name.removeprefix("example:"): templates.collapse(value)
                for name, value in cleaned.items()
                if name.startswith("example:")
            },
            buttons=self._buttons(),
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

    def clean_link_url(self) -> str:
        url: str = self.cleaned_data["link_url"]
        if "{" in (fixed := url.removesuffix("{{1}}")):
            raise forms.ValidationError("The address can have one variable, {{1}}, at its end.")
        if url:
            WEB_ADDRESS(fixed)
        return url

    def clean(self) -> None:
        draft = self.draft()
        for part, fault in [*draft.faults(), *self._faults(draft)]:
            if part not in self.errors:
                self.add_error(part, fault)

    def _faults(self, draft: TemplateDraft) -> list[tuple[str, str]]:
        get = self.cleaned_data.get
        has_link, opt_out = get("link_url") or get("track_link"), self._opt_out()
        verdict = actions.verdict_on(opt_out) if opt_out else None
        taken = Template.objects.exclude(status=DELETED).filter(
            account_id=getattr(get("number"), "account_id", ""),
            name=draft.name,
            language=draft.language,
        )
        checks = [
            ("name", taken.exists(), "This name is already taken in this language."),
            ("body", len(draft.body) > templates.MAX_BODY, "Keep it to 1,024 characters."),
            ("link_label", has_link and not get("link_label"), "Give the button a label."),
            ("link_url", get("link_label") and not has_link, "Give the button an address."),
            ("link_url", get("link_url") and get("track_link"), "Leave it blank to count clicks."),
            ("phone_label", get("phone") and not get("phone_label"), "Give the button a label."),
            ("phone", get("phone_label") and not get("phone"), "Give the button a number."),
            (
                "opt_out_label",
                opt_out and (verdict is None or verdict.action != Action.OPT_OUT),
                f"No opt-out rule matches “{opt_out}”, so a tap would do nothing. Choose another"
                " label, or ask an admin to add it to the rules.",
            ),
            *((f.name, not get(f.name), "Meta's reviewers need one.") for f in self.example_fields),
        ]
        return [(part, fault) for part, failed, fault in checks if failed]

    def _typed(self, part: str) -> str:
        # Browsers send each line break as two characters.
        return str(self.data.get(part, "")).replace("\r\n", "\n").strip()

    def _is_marketing(self) -> bool:
        return self.cleaned_data.get("category") == Template.Category.MARKETING

    def _opt_out(self) -> str:
        if not (self.cleaned_data.get("opt_out") and self._is_marketing()):
            return ""
        return self._typed("opt_out_label") or opt_out_label(self.cleaned_data.get("language", ""))

    def _buttons(self) -> list[Json]:
        get, buttons = self.cleaned_data.get, list[Json]()
        if label := get("link_label"):
            url = f"{tracked_prefix()}{{{{1}}}}" if get("track_link") else get("link_url", "")
            example = {"example": [url.replace("{{1}}", "example")]} if "{{1}}" in url else {}
            buttons.append({"type": "URL", "text": label, "url": url, **example})
        if label := get("phone_label"):
            buttons.append({"type": "PHONE_NUMBER", "text": label, "phone_number": get("phone")})
        if get("code") and self._is_marketing():
            buttons.append({"type": "COPY_CODE", "example": get("code")})
        # Meta wants quick replies side by side.
        replies = dict.fromkeys(filter(None, [*get("replies", []), self._opt_out()]))
        return buttons + [{"type": "QUICK_REPLY", "text": reply} for reply in replies]


def starting_from(template: Template) -> dict[str, Any]:
    """The form's first values for a translation of a template."""
    layout = templates.read(template.components)
    initial = {"header": layout.header, "body": layout.body, "footer": layout.footer}
    initial |= {f"example:{slot.variable}": slot.example for slot in layout.body_slots}
    initial["header_example"] = layout.header_slot.example if layout.header_slot else ""
    replies = []
    for button in layout.buttons:
        if button.type == "URL":
            initial |= {"link_label": button.label, "link_url": button.target}
        elif button.type == "PHONE_NUMBER":
            initial |= {"phone_label": button.label, "phone": button.target}
        elif button.type == "COPY_CODE":
            initial["code"] = "EXAMPLE"
        elif button.type == "QUICK_REPLY" and button.label != opt_out_label(template.language):
            replies.append(button.label)
    return {
        **initial,
        "replies": "\n".join(replies),
        "name": template.name,
        "language": "",
        "category": template.category,
        "number": Number.in_use.filter(account_id=template.account_id).first(),
    }
