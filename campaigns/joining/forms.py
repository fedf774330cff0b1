"""The form behind both the admin's page and the command."""

from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from campaigns.joining import links
from campaigns.models import JoinLink, Number
from contacts import limits, tagging
from core.forms import as_field_error
from core.text import one_line


class JoinLinkForm(forms.ModelForm[JoinLink]):
    # Typed, since a link's tag is most often a new one.
    tag_name = forms.CharField(
        label="Tag",
        required=False,
        max_length=tagging.LONGEST,
        widget=UnfoldAdminTextInputWidget,
        help_text="Everyone who joins gets it. It can be new.",
    )

    class Meta:
        model = JoinLink
        fields = ["name", "word", "wording", "number"]
        widgets = {"wording": UnfoldAdminTextareaWidget({"rows": 3})}
        help_texts = {
            "name": "Where you will show it, such as “Poster at the till”.",
            "word": "What people send, such as JOIN CLUB. It cannot be changed later.",
            "wording": "What they agree to. Show it beside the link: it is kept as their proof.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["tag_name"] = self.instance.tag.name if self.instance.tag else ""
        if isinstance(choice := self.fields.get("number"), forms.ModelChoiceField):
            choice.queryset, choice.initial = Number.in_use.all(), Number.in_use.first()

    def clean_word(self) -> str:
        word = " ".join(self.cleaned_data["word"].split())
        with as_field_error():
            links.check_word(word)
        return word

    def clean_number(self) -> Number:
        number: Number = self.cleaned_data["number"]
        if not number.display_phone:
            raise forms.ValidationError(
                f"We do not know the phone of {number} yet. Check its connection first."
            )
        return number

    def clean_tag_name(self) -> str:
        name = one_line(self.cleaned_data["tag_name"])
        if name and not tagging.find(name):
            with as_field_error():
                limits.check_new_names(tags=[name])
        return name

    def save(self, commit: bool = True) -> JoinLink:
        name = self.cleaned_data["tag_name"]
        self.instance.tag = tagging.named(name) if name else None
        return super().save(commit)
