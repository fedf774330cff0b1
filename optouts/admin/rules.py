"""The opt-out rules, and a box in which to try a phrase on them."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import cached_property
from django.utils.text import Truncator
from django.views.decorators.http import require_POST
from unfold.admin import ModelAdmin

from optouts import keywords, phrases, typed
from optouts.admin.forms import as_field_error
from optouts.common.pages import page
from optouts.models import Action, Match, Rule


class RuleForm(forms.ModelForm[Rule]):
    @cached_property
    def changed_data(self) -> list[str]:
        """For the audit log. A browser's line ends are no change to a rule."""
        return [
            name
            for name in super().changed_data
            if str(self[name].data).strip().splitlines()
            != str(self[name].initial).strip().splitlines()
        ]

    def clean_phrases(self) -> str:
        try:
            phrases.check(self.cleaned_data["phrases"])
        except phrases.PhraseError as error:
            raise forms.ValidationError(str(error)) from None
        return str(self.cleaned_data["phrases"])

    def clean_countries(self) -> str:
        with as_field_error():
            return " ".join(typed.regions(self.cleaned_data["countries"]))

    def clean(self) -> None:
        action, match = self.cleaned_data.get("action"), self.cleaned_data.get("match")
        if action == Action.OPT_IN and match == Match.ANYWHERE:
            self.add_error(
                "match", "A passing word must not lift an opt-out. Use the whole message."
            )
        if action == Action.HELP and not self.cleaned_data.get("reply"):
            self.add_error("reply", "Write the help that should be sent.")


@admin.register(Rule)
class RuleAdmin(ModelAdmin):
    lede = "Which replies opt a person out or back in, and what we answer."
    when_empty = "Add a rule for STOP before you send anything."
    form = RuleForm
    fields = ["name", "phrases", "match", "action", "scope", "reply", "countries", "is_active"]
    list_display = ["name", "first_phrases", "does", "is_active"]
    list_filter = ["action", "is_active"]
    search_fields = ["name", "phrases"]
    list_before_template = "optouts/try_box.html"
    actions = None

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        verdict = keywords.verdict_on("STOP")
        return super().changelist_view(
            request, {"stop_works": verdict and verdict.action == Action.OPT_OUT}
        )

    @admin.display(description="Phrases")
    def first_phrases(self, rule: Rule) -> str:
        examples = filter(None, map(phrases.example, rule.phrases.splitlines()))
        return Truncator(" · ".join(examples)).chars(60)

    @admin.display(description="What it does")
    def does(self, rule: Rule) -> str:
        action = rule.get_action_display()
        is_scoped = rule.action == Action.OPT_OUT
        return f"{action}: {rule.get_scope_display().lower()}" if is_scoped else action


@page("optouts.view_rule")
@require_POST
def try_phrase(request: HttpRequest) -> HttpResponse:
    text = request.POST.get("text", "")
    context = {"is_blank": not text.strip(), "verdict": keywords.verdict_on(text)}
    return render(request, "optouts/try_result.html", context)
