"""The builder's form. The page edits the conditions as JSON, and each is checked here."""

import json
from typing import Any

from django import forms

from contacts.models import Segment
from contacts.models.conditions import ALL, ANY, FIELD, KINDS, TAG, Condition, Group
from contacts.segments import saving
from contacts.segments.wording import Wording
from core.forms import as_field_error
from core.guard.stale import GuardedForm, Posted
from core.refusals import Refusal
from core.text import one_line, storable
from spreadsheets.cells import tidy

MOST_CONDITIONS = 40
MOST_TAGS_AT_ONCE = 50
MOST_DAYS = 3650
LONGEST_VALUE = 1000
UNREADABLE = "The conditions could not be read. Reload the page, and enter them again."


class SegmentForm(GuardedForm, forms.Form):
    name = forms.CharField(max_length=100)
    # Not a hidden input, which neither Back nor a new sign-in would give back.
    rules = forms.CharField(
        label="Who is in it",
        widget=forms.Textarea({"hidden": True, "x-on:input": "load()"}),
        error_messages={"required": UNREADABLE},
    )
    use_required_attribute = False

    def __init__(self, data: Any, segment: Segment) -> None:
        self.segment, self.wording = segment, Wording()
        self.saved = Group.from_json(segment.rules)
        # What is wrong with each condition, by its place: "2", or "2.0" in a group.
        self.problems: dict[str, str] = {}
        initial = {"name": segment.name, "rules": json.dumps(self.saved.as_json())}
        super().__init__(data, initial=initial)

    def worded(self, bound: forms.BoundField, stored: Posted) -> str:
        if bound.name == "rules":
            return self.wording.of_segment(self.segment)
        return super().worded(bound, stored)

    def options(self, key: str) -> dict[str, str]:
        """What is there now, and what the segment has, which must survive being saved again."""
        options = dict(self.wording.options(key))
        if not KINDS[key].rows:
            note = " (nobody has it)" if key == FIELD else ""
            options |= {one: one + note for one in self.saved.named(key) - options.keys()}
        return options

    def kinds(self) -> dict[str, Any]:
        """What the page needs to draw any condition."""
        return {
            key: {
                "label": kind.label,
                "section": kind.section,
                "note": kind.note,
                "unit": self.wording.unit(key),
                "options": list(self.options(key).items()),
                "operators": {
                    name: {"label": one.label, "inputs": one.inputs, "example": one.example}
                    for name, one in kind.operators.items()
                },
            }
            for key, kind in KINDS.items()
        }

    def clean_name(self) -> str:
        name = one_line(self.cleaned_data["name"])
        if saving.is_taken(name, but=self.segment):
            raise forms.ValidationError("There is already a segment with this name.")
        return name

    def clean_rules(self) -> Group:
        try:
            posted = json.loads(self.cleaned_data["rules"])
            typed = Group.from_json({key: posted[key] for key in ("match", "conditions")})
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise forms.ValidationError(UNREADABLE) from None
        if sum(1 for _ in typed.own()) > MOST_CONDITIONS:
            raise forms.ValidationError(f"A segment can have {MOST_CONDITIONS} conditions at most.")
        group = self._group(typed)
        if self.problems:
            raise forms.ValidationError(list(dict.fromkeys(self.problems.values())))
        with as_field_error():
            saving.check_nesting(self.segment, group)
        return group

    def _group(self, typed: Group, within: str = "") -> Group:
        """Whatever is half made is an error. To drop it would change the segment unseen."""
        if typed.match not in (ALL, ANY):
            raise forms.ValidationError(UNREADABLE)
        items: list[Condition | Group] = []
        for n, item in enumerate(typed.conditions):
            try:
                if isinstance(item, Condition):
                    items.append(self._condition(item))
                elif within:
                    raise Refusal("A group cannot hold another group.")
                elif not item.conditions:
                    raise Refusal("Give this group a condition, or remove it.")
                else:
                    items.append(self._group(item, f"{n}."))
            except Refusal as refusal:
                self.problems[f"{within}{n}"] = str(refusal)
        return Group(items, typed.match)

    def _condition(self, typed: Condition) -> Condition:
        kind = KINDS.get(str(typed.kind))
        if not kind or not (operator := kind.operators.get(str(typed.operator))):
            raise Refusal("Choose what this condition is about, or remove it.")
        given: dict[str, Any] = {}
        try:
            if "subject" in operator.inputs:
                [given["subject"]] = self._chosen(typed.kind, [typed.subject])
            if "values" in operator.inputs:
                given["values"] = self._chosen(typed.kind, typed.values)
            if "value" in operator.inputs:
                given["value"] = operator.read(_text(typed.value))
            if "days" in operator.inputs:
                given["days"] = _days(typed.days)
            if (typed.kind, typed.operator) == (TAG, ALL) and given["values"][MOST_TAGS_AT_ONCE:]:
                raise Refusal(f"Choose {MOST_TAGS_AT_ONCE} at most.")
        except Refusal as refusal:
            raise Refusal(f"{kind.label}: {refusal}") from None
        return Condition(typed.kind, typed.operator, **given)

    def _chosen(self, key: str, typed: object) -> list[str]:
        chosen = list(dict.fromkeys(map(str, typed))) if isinstance(typed, list) else []
        if not any(chosen):
            raise Refusal("Choose one from the list.")
        if missing := sorted(set(chosen) - self.options(key).keys()):
            which = "One of these" if KINDS[key].rows else f"“{storable(missing[0])[:60]}”"
            raise Refusal(f"{which} does not exist. Choose from the list.")
        return chosen


def _text(typed: object) -> str:
    text = tidy(storable(str(typed or "")))
    if not text:
        raise Refusal("Give a value.")
    if len(text) > LONGEST_VALUE:
        raise Refusal(f"A value can have {LONGEST_VALUE:,} characters at most.")
    return text


def _days(typed: object) -> int:
    try:
        return int(forms.IntegerField(min_value=1, max_value=MOST_DAYS).clean(str(typed)))
    except forms.ValidationError:
        raise Refusal(f"Give a whole number of days, from 1 to {MOST_DAYS:,}.") from None
