"""The opt-out rules: their form, their grouping, and a box in which to try a phrase on them."""

from collections.abc import Iterable

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import cached_property
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from core.forms import as_field_error
from core.pages import page
from optouts import typed
from optouts.keywords import actions, languages, nearby, phrases
from optouts.models import Intent, Match, Rule
from whatsapp import countries

OWN_RULES = "Your own rules"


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
        check = nearby.check if self["match"].data == Match.NEAR else phrases.check
        try:
            check(self.cleaned_data["phrases"])
        except phrases.PhraseError as error:
            raise forms.ValidationError(str(error)) from None
        return str(self.cleaned_data["phrases"])

    def clean_countries(self) -> str:
        with as_field_error():
            return " ".join(typed.regions(self.cleaned_data["countries"]))

    def clean(self) -> None:
        action, match = self.cleaned_data.get("action"), self.cleaned_data.get("match")
        if action == Intent.OPT_IN and match == Match.ANYWHERE:
            self.add_error(
                "match", "A passing word must not lift an opt-out. Use the whole message."
            )
        if match == Match.NEAR and action != Intent.REVIEW:
            self.add_error("action", "Words near each other are too unsure to act on. Ask staff.")
        if action == Intent.HELP and not self.cleaned_data.get("reply"):
            self.add_error("reply", "Write the help that should be sent.")


def by_language(rules: Iterable[Rule]) -> list[tuple[str, dict[Rule, str], int]]:
    """Each language, its rules with their examples, and how many of them are switched off."""
    groups: dict[str, dict[Rule, str]] = {n: {} for n in [OWN_RULES, *sorted(languages.names())]}
    for rule in rules:
        groups.setdefault(rule.language or OWN_RULES, {})[rule] = _examples(rule)
    return [(name, of, sum(not r.is_active for r in of)) for name, of in groups.items() if of]


def _examples(rule: Rule) -> str:
    example = nearby.example if rule.match == Match.NEAR else phrases.example
    return Truncator(" · ".join(filter(None, map(example, rule.phrases.splitlines())))).chars(60)


@page("optouts.view_rule")
@require_POST
def try_phrase(request: HttpRequest) -> HttpResponse:
    text, country = request.POST.get("text", ""), request.POST.get("country", "")
    verdict = actions.verdict_on(text, country=country if country in countries.names() else "")
    context = {"is_blank": not text.strip(), "verdict": verdict}
    return render(request, "optouts/try_result.html", context)
