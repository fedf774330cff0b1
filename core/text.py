"""Text as a database can keep it."""

import re

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Without null characters and halves of emoji."""
    return UNSTORABLE.sub("", text)


def one_line(text: str) -> str:
    """Storable, with single spaces and no line breaks."""
    return " ".join(storable(text).split())
