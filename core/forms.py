"""Turns a refusal into a form's error, and a form's errors and changes into words."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django import forms

from core.guard.stale import in_words
from core.refusals import Refusal, for_page

Form = TypeVar("Form", bound=forms.BaseForm)


@contextmanager
def as_form_error(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Show a refusal on the form, so that what was typed is kept."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(field, for_page(str(refusal)))


@contextmanager
def as_field_error() -> Iterator[None]:
    """The same from inside a form's own `clean` methods."""
    try:
        yield
    except Refusal as refusal:
        raise forms.ValidationError(for_page(str(refusal))) from None


def valid(form: Form) -> Form:
    """For a form that has no page of its own on which to show its errors."""
    if not form.is_valid():
        raise Refusal(errors_in_words(form))
    return form


def errors_in_words(form: forms.BaseForm) -> str:
    return " ".join(
        f"{form[name].label}: {error}" if name in form.fields else str(error)
        for name, errors in form.errors.items()
        for error in errors
    )


def changes_in_words(form: forms.BaseForm) -> str:
    """For the audit log, such as "Active: on to off."."""
    return " ".join(_change(form, name) for name in form.changed_data)


def _change(form: forms.BaseForm, name: str) -> str:
    if name not in form.fields:  # As a new password's form reports it.
        return f"Changed {name}."
    bound = form[name]
    if isinstance(bound.field.widget, forms.Textarea | forms.PasswordInput):
        return f"Changed {bound.label}."
    was, now = (in_words(bound, one) or "blank" for one in (bound.initial, form.cleaned_data[name]))
    return f"{bound.label}: {was} to {now}."
