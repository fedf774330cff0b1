"""Rules that look for words near each other, so that a request in a person's own words is seen.

A line reads `stop, remov* + messag*, number - dont stop`: a term from before the plus within a few
words of one from after it, and none from after the minus anywhere. Only the first part is needed.
A line that starts with `short:` is only for messages of a word or two.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from optouts.keywords.phrases import PhraseError, without_politeness
from optouts.text import DRAWN_OUT, tokens_and_emoji

NEAR = 6
SHORT, MOST_IN_SHORT = "short:", 2
# One wrong letter in a shorter word makes another word as often as a misspelling.
SHORTEST_MISSPELT = 6
# So does one letter put for another, as in "shopping" and "stopping", in all but long words.
SHORTEST_MISTYPED = 9
LONGEST_WORD = 24
LINE = re.compile(r"([^+]+?)(?:\s\+\s([^+]+?))?(?:\s-\s([^+]+))?")
DOUBLED = re.compile(r"(.)\1+")
FIRST, SECOND, UNLESS = range(3)

# Its words. One that ends in a star is a stem.
Term = tuple[str, ...]


class RuleLine(NamedTuple):
    rule: int
    is_pair: bool
    is_for_short: bool


def check(phrases: str) -> None:
    for line in filter(str.strip, phrases.splitlines()):
        _parts(line)


def example(line: str) -> str:
    """The first term on each side of the plus."""
    sides = line.removeprefix(SHORT).partition(" - ")[0].split(" + ")
    return " + ".join(side.partition(",")[0].strip() for side in sides)


def matching(rules: tuple[str, ...], text: str) -> list[int]:
    """Which of these rules' phrases the text matches, by position."""
    return _vocabulary(rules).matching(text)


class Vocabulary:
    """The terms of many rules in one index, so that a message costs a few look-ups a word."""

    def __init__(self, rules: Sequence[str]) -> None:
        self.lines: list[RuleLine] = []
        self.uses: dict[Term, list[tuple[int, int]]] = defaultdict(list)
        for rule, phrases in enumerate(rules):
            for line in phrases.splitlines():
                self._add(rule, line)
        self.known = {word for term in self.uses for word in term}
        self.openings = {term[:end] for term in self.uses for end in range(1, len(term) + 1)}
        self.spellings: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for word in sorted(self.known):
            if len(bare := word.removesuffix("*")) >= SHORTEST_MISSPELT:
                self.spellings[word[0], word != bare].append(bare)
        self.readings = lru_cache(maxsize=20_000)(self._readings)

    def _add(self, rule: int, line: str) -> None:
        try:
            parts = _parts(line)
        except PhraseError:
            return
        for part, terms in enumerate(parts):
            for term in terms:
                self.uses[term].append((len(self.lines), part))
        self.lines.append(RuleLine(rule, bool(parts[SECOND]), line.strip().startswith(SHORT)))

    def matching(self, text: str) -> list[int]:
        found: dict[tuple[int, int], set[range]] = defaultdict(set)
        words = tokens_and_emoji(text)
        is_short = len(without_politeness(words)) <= MOST_IN_SHORT
        for term, span in self._terms(words):
            for use in self.uses.get(term, ()):
                found[use].add(span)
        rules = {
            self.lines[line].rule
            for (line, part), spans in found.items()
            if part == FIRST
            and (is_short or not self.lines[line].is_for_short)
            and (line, UNLESS) not in found
            and (not self.lines[line].is_pair or _are_near(spans, found.get((line, SECOND), set())))
        }
        return sorted(rules)

    def _terms(self, words: list[str]) -> Iterator[tuple[Term, range]]:
        """Each term, or beginning of one, and where it stands."""
        begun: list[Term] = []
        for end, word in enumerate(words, 1):
            readings = self.readings(word[:LONGEST_WORD])
            longer = ((*term, reading) for term in [(), *begun] for reading in readings)
            begun = [term for term in longer if term in self.openings]
            for term in begun:
                yield term, range(end - len(term), end)

    def _readings(self, word: str) -> set[str]:
        """The known words and stems that a word is or, failing that, is one letter away from."""
        forms = {word, _undoubled(word), DRAWN_OUT.sub(r"\1", word), DRAWN_OUT.sub(r"\1\1", word)}
        stems = {f"{form[:end]}*" for form in forms for end in range(1, len(form) + 1)}
        exact = self.known & (forms | stems)
        is_known = any(len(reading) >= SHORTEST_MISSPELT - 1 for reading in exact)
        # A word with vowel signs is not corrected: in Telugu one letter makes "send" "don't send".
        if is_known or len(word) < SHORTEST_MISSPELT or not word.isalpha():
            return exact
        return exact | set(self._corrections(word))

    def _corrections(self, word: str) -> Iterator[str]:
        stems = [(word[:end], "*") for end in range(SHORTEST_MISSPELT + 1, len(word) + 1)]
        for typed, star in [(word, ""), *stems]:
            choices = self.spellings.get((word[0], bool(star)), [])
            for spelling, _, _ in process.extract(
                typed, choices, scorer=OSA.distance, score_cutoff=1
            ):
                is_replaced = len(typed) == len(spelling) and sorted(typed) != sorted(spelling)
                if not is_replaced or len(typed) >= SHORTEST_MISTYPED:
                    yield spelling + star


@lru_cache(maxsize=2)
def _vocabulary(rules: tuple[str, ...]) -> Vocabulary:
    return Vocabulary(rules)


def _are_near(firsts: set[range], seconds: set[range]) -> bool:
    starts, stops = {span.start for span in seconds}, {span.stop for span in seconds}
    return any(
        span.stop + gap in starts or span.start - gap in stops
        for span in firsts
        for gap in range(NEAR)
    )


def _parts(line: str) -> list[set[Term]]:
    if parsed := LINE.fullmatch(line.strip().removeprefix(SHORT)):
        parts = [
            {t for text in part.split(",") for t in _spelt(text)} for part in parsed.groups("")
        ]
        if all(terms for terms, text in zip(parts, parsed.groups(), strict=True) if text):
            return parts
    raise PhraseError(f"Write “{line[:60]}” like this: stop, remov* + messag*, number - dont stop")


def _spelt(text: str) -> set[Term]:
    """A term as it is written, and with each doubled letter once."""
    written: list[str] = []
    for piece in text.split():
        if words := tokens_and_emoji(piece):
            written += [*words[:-1], words[-1] + "*" * piece.endswith("*")]
    return {tuple(written), tuple(map(_undoubled, written))} - {()}


def _undoubled(word: str) -> str:
    """Short words are left alone: "off" is not "of"."""
    single = DOUBLED.sub(r"\1", word)
    return single if len(single.removesuffix("*")) > 4 else word
