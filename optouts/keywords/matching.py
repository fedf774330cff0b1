"""What some rules make of a message. Pure: no database and no clock."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from optouts.keywords import languages, nearby
from optouts.keywords.phrases import key_words, pattern, spaced, without_politeness
from optouts.models import Intent, Match, Rule, Scope
from optouts.text import DRAWN_OUT, tokens

LONGEST_MESSAGE = 4096
LONGEST_PAIR = 12
CLAUSE_END = re.compile(r"[.,;:!?¡¿\n…।،؛؟。，！？–—]+| - ")
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# When rules disagree, the one that sends less wins.
CAUTION: list[str] = [Intent.OPT_OUT, Intent.REVIEW, Intent.OPT_IN, Intent.HELP]

NEGATION_BEFORE = "\n".join(languages.gather("negation_before"))
NEGATION_AFTER = "\n".join(languages.gather("negation_after"))
REFUSAL = {word for phrase in languages.gather("refusal") for word in tokens(phrase)}
INSTEAD = "\n".join(languages.gather("instead"))
BARE_NO = "\n".join(languages.gather("bare_no"))
# "No pare" is a negation. In "no stop" and "no no me escriban", the first word is a protest.
AFTER_A_PROTEST = re.compile(r"stop|spam|unsub|opt|remove|leave|take|do|never|i |no|nao |ya |لا ")


class Verdict(NamedTuple):
    rule: Rule
    action: str
    is_elsewhere: bool = False  # The rule is for other countries.

    @property
    def reply(self) -> str:
        return "" if self.is_elsewhere or self.action == Intent.REVIEW else self.rule.reply


def judge(
    rules: Sequence[Rule], text: str, *, payload: str = "", country: str = ""
) -> Verdict | None:
    """The verdict on a message, or on a button's label and then its payload."""
    label = _judge(rules, text[:LONGEST_MESSAGE], country)
    if not payload or (label and label.action == Intent.OPT_OUT):
        return label
    hidden = _judge(rules, CAMEL_HUMP.sub(" ", payload[:LONGEST_MESSAGE]), country)
    if hidden and hidden.action == Intent.OPT_IN and REFUSAL.intersection(tokens(text)):
        return label  # They saw only the label, and "No thanks" must not lift an opt-out.
    return _most_cautious(verdict for verdict in (label, hidden) if verdict)


def is_whole(phrase: str, text: str, *, payload: str = "") -> bool:
    """Is this plain phrase all that a message says, or a button's label or payload?"""
    found = tokens(phrase)
    wanted = spaced(without_politeness(found) or found)
    if wanted in _readings(text):
        return True
    is_refusal = payload and REFUSAL.intersection(tokens(text))
    return not is_refusal and wanted in _readings(CAMEL_HUMP.sub(" ", payload))


@lru_cache(maxsize=16)
def _readings(text: str) -> frozenset[str]:
    return frozenset(_forms(tokens(text[:LONGEST_MESSAGE])))


def _judge(rules: Sequence[Rule], text: str, country: str) -> Verdict | None:
    found = tokens(text)
    clauses = [without_politeness(tokens(clause)) for clause in CLAUSE_END.split(text)]
    possible = _in_order(_possible(rules, [found, *clauses]), country)
    verdict = _by_phrase([rule for rule in possible if _is_for(rule, country)], found, clauses)
    if verdict is None or verdict.action == Intent.REVIEW:
        # Someone abroad who says stop still means it.
        abroad = [r for r in possible if r.action == Intent.OPT_OUT and not _is_for(r, country)]
        if stop := _by_phrase(abroad, found, clauses):
            verdict = stop._replace(is_elsewhere=True)
    if verdict is None:
        return _by_nearby_words(rules, text, country)
    is_default_stop = verdict.action == Intent.OPT_OUT and verdict.rule.language
    if is_default_stop and _is_in_doubt(verdict.rule, text, found, country):
        return verdict._replace(action=Intent.REVIEW)
    return verdict


def _is_in_doubt(rule: Rule, text: str, found: list[str], country: str) -> bool:
    """As with "para" in Turkey, "No more offers?" and "Don't text me, call me"."""
    said = spaced(without_politeness(found))
    first_end = CLAUSE_END.search(text)
    return bool(
        pattern(languages.false_friends(country)).fullmatch(said)
        or (found[0] in REFUSAL and first_end and first_end[0] in "?؟")
        or (pattern(INSTEAD).search(said) and not _whole([rule], found))
    )


def _possible(rules: Sequence[Rule], parts: list[list[str]]) -> list[Rule]:
    forms = (form for part in set(map(tuple, parts)) for form in _forms(list(part)))
    said = set(" ".join(forms).split())
    return [r for r in rules if r.match != Match.NEAR and not key_words(r.phrases).isdisjoint(said)]


def _is_for(rule: Rule, country: str) -> bool:
    return not rule.countries or country in rule.countries.split()


def _in_order(rules: list[Rule], country: str) -> list[Rule]:
    """Of equals the first answers: this country's, the admin's newest, then its language's."""
    own = [rule for rule in reversed(rules) if not rule.language]
    spoken = languages.spoken_in(country)
    defaults = sorted((r for r in rules if r.language), key=lambda r: r.language not in spoken)
    return sorted(own + defaults, key=lambda rule: not rule.countries)


def _by_phrase(rules: Sequence[Rule], found: list[str], clauses: list[list[str]]) -> Verdict | None:
    if not rules:
        return None
    return (
        _most_cautious(_whole(rules, found))
        or _most_cautious(_two_in_a_row(rules, without_politeness(found)))
        or _most_cautious([*_own_clause(rules, clauses), *_inside(rules, clauses)])
    )


def _by_nearby_words(rules: Sequence[Rule], text: str, country: str) -> Verdict | None:
    near = [rule for rule in rules if rule.match == Match.NEAR]
    matched = [near[index] for index in nearby.matching(tuple(r.phrases for r in near), text)]
    ours = _in_order([rule for rule in matched if _is_for(rule, country)], country)
    return Verdict(ours[0], Intent.REVIEW) if ours else None


def _most_cautious(verdicts: Iterable[Verdict]) -> Verdict | None:
    return min(
        verdicts, key=lambda v: (CAUTION.index(v.action), v.rule.scope != Scope.ALL), default=None
    )


def _whole(rules: Sequence[Rule], found: list[str]) -> list[Verdict]:
    forms = set(_forms(found))
    return [
        Verdict(rule, rule.action)
        for rule in rules
        if any(map(pattern(rule.phrases).fullmatch, forms))
    ]


def _forms(found: list[str]) -> Iterator[str]:
    """The ways to read a short message: "STOP STOP", "stoooop" and "S.T.O.P" are all "stop"."""
    core = without_politeness(found) or found
    plain = spaced(word for word, _ in groupby(core))
    if not plain:
        return
    yield from (spaced(core), plain, plain + "me ")
    if plain.endswith(" me "):
        yield plain.removesuffix("me ")
    if DRAWN_OUT.search(plain):
        yield spaced(without_politeness(DRAWN_OUT.sub(r"\1", plain).split()))
    if all(len(word) == 1 for word in core):
        yield spaced(["".join(core)])


def _two_in_a_row(rules: Sequence[Rule], core: list[str]) -> Iterator[Verdict]:
    """Two opt-outs and nothing else, as in "STOP unsubscribe"."""
    stops = [r for r in rules if r.action == Intent.OPT_OUT and r.match != Match.WHOLE]
    for cut in range(1, len(core) if len(core) <= LONGEST_PAIR else 0):
        if stops and (first := _whole(stops, core[:cut])) and (second := _whole(stops, core[cut:])):
            yield from first + second


def _own_clause(rules: Sequence[Rule], clauses: list[list[str]]) -> Iterator[Verdict]:
    """A phrase that has a sentence to itself. One word is too little to be sure of."""
    stops = [rule for rule in rules if rule.action == Intent.OPT_OUT]
    for clause in dict.fromkeys(map(tuple, clauses)):
        for rule, action, _ in _whole(stops, list(clause)):
            is_sure = len(clause) > 1 and rule.match != Match.WHOLE
            yield Verdict(rule, action if is_sure else Intent.REVIEW)


def _inside(rules: Sequence[Rule], clauses: list[list[str]]) -> Iterator[Verdict]:
    texts = [spaced(clause) for clause in clauses]
    whole = "".join(texts)
    # Where each clause starts and ends: in "I don't. Stop" nothing is negated.
    edges = [0]
    for text in texts:
        edges.append(edges[-1] + len(text))
    for rule in rules:
        if rule.match == Match.WHOLE:
            continue
        if any(not _is_negated(hit, edges) for hit in pattern(rule.phrases).finditer(whole)):
            if rule.match == Match.ANYWHERE:
                yield Verdict(rule, rule.action)
            elif rule.action in (Intent.OPT_OUT, Intent.REVIEW):
                yield Verdict(rule, Intent.REVIEW)


def _is_negated(hit: re.Match[str], edges: list[int]) -> bool:
    before = hit.string[max(edge for edge in edges if edge <= hit.start()) : hit.start()]
    after = hit.string[hit.end() : min(edge for edge in edges if edge >= hit.end())]
    return bool(
        pattern(NEGATION_BEFORE, "$").search(before)
        or pattern(NEGATION_AFTER).fullmatch(after)
        or (pattern(BARE_NO, "$").search(before) and not AFTER_A_PROTEST.match(hit[0]))
    )
