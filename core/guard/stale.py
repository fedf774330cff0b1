"""A page carries what it showed, so that its forms never act on what their user did not see."""

import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from django.core import signing
from django.http import QueryDict
from django.utils.choices import flatten_choices
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from core.refusals import Refusal

INPUT = "shown"
# What a browser posts for one field, by the name of each of its inputs.
Posted = dict[str, list[str]]


def shown_input(shown: Mapping[str, Any]) -> SafeString:
    """The hidden input that a form needs for `require_unchanged`."""
    value = signing.dumps(shown, salt=INPUT, compress=True)
    return format_html('<input type="hidden" name="{}" value="{}">', INPUT, value)


def checksum(value: object) -> int:
    """Stands for a fact that has no short wording. It is only said to have changed."""
    return zlib.crc32(repr(value).encode())


def require_unchanged(data: Mapping[str, Any], current: Mapping[str, str | int]) -> None:
    """For a button. `current` holds, by label and in words, the facts that it acts on."""
    if (shown := _shown(data)) is not None and (changes := _changes(shown, current)):
        raise Refusal(f"Nothing was done. {_meanwhile(changes)}")


class GuardedForm(forms.BaseForm):
    """A form that edits stored values. Its template prints `form.shown`.

    If those changed while it was open, it is invalid once: it says what changed, and shows the new
    values wherever its user typed none of their own.
    """

    @property
    def shown(self) -> SafeString:
        return shown_input({**self._stored(), **self.facts()})

    def facts(self) -> Mapping[str, str | int]:
        """What else the form acts on, as `require_unchanged` takes it."""
        return {}

    def full_clean(self) -> None:
        shown = _shown(self.data)
        changes = []
        if shown is not None:
            changes = [*_changes(shown, self.facts()), *self._take_in_changes(shown)]
        super().full_clean()
        if changes:
            self.add_error(None, f"Not saved yet. {_meanwhile(changes)} Check it, and save again.")

    def merge(self, name: str, then: set[str], typed: set[str], now: set[str]) -> set[str]:
        """The values to show where this user and someone else both changed a field."""
        if getattr(self.fields[name].widget, "allow_multiple_selected", False):
            return merge_sets(then, typed, now)
        return typed

    def worded(self, bound: forms.BoundField, stored: Posted) -> str:
        """What to say that a field now is."""
        return _in_words(bound.field, stored)

    def _stored(self) -> dict[str, Posted]:
        return {
            bound.name: _as_posted(
                field.widget, bound.html_name, field.prepare_value(bound.initial)
            )
            for bound in self
            if not ((field := bound.field).disabled or isinstance(field, forms.FileField))
        }

    def _take_in_changes(self, shown: dict[str, Posted]) -> Iterator[str]:
        stored, data = self._stored(), QueryDict(mutable=True)
        data.update(self.data)
        for bound in self:
            then, now = shown.get(bound.name), stored.get(bound.name)
            typed = {name: _tidy(data.getlist(name)) for name in then or now or {}}
            then = then or {name: [] for name in typed}
            is_untouched = typed == then
            if now is None and not is_untouched:
                yield f"“{bound.label}” can no longer be changed"
            elif now and now != then:
                yield _now(str(bound.label), self.worded(bound, now))
                for name, values in now.items():
                    versions = (set(version.get(name, [])) for version in (then, typed, now))
                    kept = values if is_untouched else sorted(self.merge(bound.name, *versions))
                    data.setlist(name, kept)
        # A checkbox is off only if its name is absent.
        for name in [name for name, values in data.lists() if not values]:
            del data[name]
        self.data = data


def merge_sets(then: set[str], typed: set[str], now: set[str]) -> set[str]:
    """What is stored now, with what this user added and without what they took out."""
    return (now | (typed - then)) - (then - typed)


def in_words(bound: forms.BoundField, value: Any) -> str:
    """A value as its field shows it: on or off, or a choice's label."""
    field = bound.field
    return _in_words(field, _as_posted(field.widget, bound.html_name, field.prepare_value(value)))


def _changes(shown: Mapping[str, Any], current: Mapping[str, str | int]) -> list[str]:
    return [_now(label, now) for label, now in current.items() if shown.get(label) != now]


def _shown(data: Mapping[str, Any]) -> dict[str, Any] | None:
    """None for a script's post, which saw no page."""
    if INPUT not in data:
        return None
    try:
        # A part of a page that refreshes itself has an input of its own.
        inputs = data.getlist(INPUT) if isinstance(data, QueryDict) else [data[INPUT]]
        return dict(fact for each in inputs for fact in signing.loads(each, salt=INPUT).items())
    except signing.BadSignature:
        return {}  # Signed before a change of key, so everything counts as unseen.


def _as_posted(widget: Any, name: str, value: Any) -> Posted:
    widget = getattr(widget, "widget", widget)  # The admin wraps a relation's widget.
    if hasattr(widget, "decompress"):
        values = value if isinstance(value, list | tuple) else widget.decompress(value)
        parts = zip(widget.widgets, widget.widgets_names, values, strict=False)
        each = [_as_posted(one, name + suffix, part) for one, suffix, part in parts]
        return {key: texts for posted in each for key, texts in posted.items()}
    if isinstance(widget, forms.CheckboxInput):
        return {name: ["on"] if value else []}
    formatted = widget.format_value(value) or []
    return {name: _tidy(formatted if isinstance(formatted, list) else [formatted])}


def _tidy(values: list[Any]) -> list[str]:
    return sorted(filter(None, (str(value).replace("\r\n", "\n").strip() for value in values)))


def _in_words(field: forms.Field, posted: Posted) -> str:
    values = [value for part in posted.values() for value in part]
    if isinstance(field.widget, forms.CheckboxInput):
        return "on" if values else "off"
    choices: Any = flatten_choices(getattr(field, "choices", []))
    labels = {str(key): str(label) for key, label in choices}
    return ", ".join(labels.get(value, value) for value in values)


def _now(label: str, value: str | int) -> str:
    if isinstance(value, int):
        return f"“{label}” has changed"
    return f"“{label}” is now {Truncator(value).chars(120) or 'blank'}"


def _meanwhile(changes: list[str]) -> str:
    return f"Since you opened this page, {'; '.join(changes)}."
