"""The one exception that pages, commands and the API all show to the person who asked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class Refusal(Exception):
    """What was asked cannot be done. The message names the cause, in words fit for a page."""


def for_page(message: str) -> str:
    """Without the name of the command's option or variable, which means nothing on a page."""
    return re.sub(r" \((--[a-z-]+|[A-Z_]+ on the command line)\)", "", message)


@contextmanager
def as_refusal(kind: type[Exception]) -> Iterator[None]:
    """For an error from a package that has no Django, whose message is already fit to show."""
    try:
        yield
    except kind as error:
        raise Refusal(str(error)) from None
