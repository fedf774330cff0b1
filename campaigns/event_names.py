"""How events and their values are named, the same in a campaign and in what the shop sends."""

import re

from core.refusals import Refusal

LONGEST = 100
_NAME = re.compile(r"\w[\w.:/-]*")


def clean(typed: str) -> str:
    """In snake case, as a field in a message is read."""
    name = "_".join(typed.lower().split())
    if len(name) > LONGEST or not _NAME.fullmatch(name):
        raise Refusal(
            f"{typed[:40]!r} will not do as a name. Use up to {LONGEST} letters, digits and"
            " the marks _ - . : /, as in cart_abandoned."
        )
    return name
