"""Turns a refusal into a form's error, and a form's errors into a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django import forms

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
