"""A rule's phrases as a pattern, and a message in the form that a pattern is tried on.

Both are plain words, each followed by one space, so that a pattern never matches part of a word.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache

from optouts.keywords import languages
from optouts.text import tokens, words

# A choice in round or square brackets, or the text between choices.
PIECE = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]|([^()\[\]]+)")
# Each optional choice can double the work of a match.
MOST_CHOICES = 10


class PhraseError(ValueError):
    """A line that cannot be a phrase. The message says why, for the admin who wrote it."""


def spaced(found: Iterable[str]) -> str:
    return "".join(f"{word} " for word in found)


def without_politeness(found: list[str]) -> list[str]:
    return _politeness().sub("", spaced(found)).split()


def gist(text: str) -> list[str]:
    """The words that matter. In a message that is all politeness, that is all of them."""
    found = words(text)
    core = without_politeness(found) or found
    return core[:-1] if len(core) > 1 and core[-1] == "me" else core


def example(line: str) -> str:
    """The shortest way to say a line, with the first of each choice."""
    pieces = (one.partition("|")[0] or plain for one, _, plain in PIECE.findall(line))
    return " ".join("".join(pieces).split())


def check(phrases: str) -> None:
    lines = [line for line in phrases.splitlines() if line.strip()]
    if not lines:
        raise PhraseError("Give at least one phrase.")
    for line in lines:
        _expression(line)


@lru_cache(maxsize=512)
def pattern(phrases: str, ending: str = "") -> re.Pattern[str]:
    """Matches any of the lines. One that `check` would refuse matches nothing."""
    expressions = []
    for line in phrases.splitlines():
        try:
            expressions.append(_expression(line))
        except PhraseError:
            continue
    return re.compile(rf"(?<!\S)(?:{'|'.join(expressions) or '(?!)'}){ending}")


@lru_cache(maxsize=512)
def key_words(phrases: str) -> frozenset[str]:
    """A message with none of these words cannot match, which is far quicker to find out."""
    found: set[str] = set()
    for line in phrases.splitlines():
        with suppress(PhraseError):
            needed = [
                [max(option.split(), key=len) for option in options]
                for options, is_optional in _choices(line)
                if not is_optional and "" not in options
            ]
            # Long words are the rare ones.
            found.update(max(needed, key=lambda longest: min(map(len, longest))))
    return frozenset(found)


def _expression(line: str) -> str:
    return "".join(
        f"(?:{'|'.join(map(re.escape, options))}){'?' * is_optional}"
        for options, is_optional in _choices(line)
    )


def _choices(line: str) -> list[tuple[list[str], bool]]:
    """For each piece of a line, the ways to say it and whether it may be left out."""
    if PIECE.sub("", line):
        raise PhraseError(f"The brackets in “{line}” do not pair up, or one is inside another.")
    pieces = [piece for piece in PIECE.findall(line) if words("".join(piece))]
    if sum(not plain for _, _, plain in pieces) > MOST_CHOICES:
        raise PhraseError(f"“{line}” has more than {MOST_CHOICES} choices. Split it into lines.")
    if not any(one or plain for one, _, plain in pieces):
        raise PhraseError(f"“{line}” needs a word that is always there. Emoji are ignored.")
    if any(plain and "|" in plain for _, _, plain in pieces):
        raise PhraseError(f"Put the choices in “{line}” in brackets, or on lines of their own.")
    found = []
    for one, optional, plain in pieces:
        choices = [tokens(choice) for choice in (one or optional or plain).split("|")]
        # Messages lose their politeness, so a phrase must too, unless it is nothing else.
        cores = [without_politeness(c) or (c if len(pieces) == 1 else []) for c in choices if c]
        options = sorted({spaced(core) for core in cores}, key=lambda o: (-len(o), o))
        found.append((options, bool(optional)))
    if all(is_optional or "" in options for options, is_optional in found):
        raise PhraseError(f"“{line}” is only politeness, which is ignored.")
    return found


@cache
def _politeness() -> re.Pattern[str]:
    forms = {spaced(words(form)) for form in languages.gather("polite")}
    longest_first = sorted(forms, key=len, reverse=True)
    return re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, longest_first))})")
