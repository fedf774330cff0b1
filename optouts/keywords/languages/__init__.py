"""What we know of each language: its default rules, its politeness and its negations.

Each file is one language. `{name}` in a phrase stands for that entry of its `[terms]`. An upgrade
merges phrases line by line, so add a line rather than change one that an admin may have edited.

Its `[own_words]` are the vocabulary of the rule that looks for words near each other:

    complaint   enough by itself: "spam", "wrong number"
    refusal     "stop", "remove", "tired of"
    negation    weaker, and common in any conversation: "not", "why", "cancel"
    subject     messages, sending, numbers and lists
    vague       what stands in for a subject: "these", "me", "any more"
    shop        shows that the message is about a purchase: "order", "size", "arrived"
    keep        shows that they want messages: "don't stop"
"""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from optouts.models.choices import Intent, Match, Scope

# Where two languages share a phrase and the person's country does not decide, the first answers.
CODES = [
    *("en", "hi", "hi-latn", "es", "pt", "id", "ar", "fr", "de"),
    *("bn", "mr", "ta", "te", "ur", "tr", "it", "ru"),
]

# A file's list of phrases: the end of the rule's name, how they match, what they do, the reply.
RULES = {
    "stop": ("stop", Match.WORD, Intent.OPT_OUT, Scope.ALL, "stopped"),
    "stop_alone": ("stop, if said alone", Match.WHOLE, Intent.OPT_OUT, Scope.ALL, "stopped"),
    "stop_offers": ("stop offers", Match.WORD, Intent.OPT_OUT, Scope.MARKETING, "offers_stopped"),
    "start": ("start", Match.WHOLE, Intent.OPT_IN, Scope.ALL, "started"),
    "help": ("help", Match.WHOLE, Intent.HELP, Scope.ALL, "help"),
    "unclear": ("unclear", Match.ANYWHERE, Intent.REVIEW, Scope.ALL, ""),
    "unclear_alone": ("unclear, if said alone", Match.WHOLE, Intent.REVIEW, Scope.ALL, ""),
    "own_words": ("in their own words", Match.NEAR, Intent.REVIEW, Scope.ALL, ""),
}
OWN_WORDS = """{complaint} - {keep}

short: {refusal} - {keep}, {shop}

{refusal} + {subject} - {keep}

{refusal} + {vague} - {keep}, {shop}

{negation} + {subject} - {keep}, {shop}"""
# English words that are written in the middle of every other language.
BORROWED = {
    "subject": "msg*, messag*, sms, whatsapp, wtsp, promo, promos, newsletter*, notification*",
    "shop": "order, delivery, otp, code, link, size, tracking, coupon, payment, refund",
    "keep": "dont stop, not stop, never stop, dont remov*, not remov*, dont delet*",
}


def default_rules() -> Iterator[dict[str, str]]:
    for language in _languages():
        for key, (name, match, action, scope, reply) in RULES.items():
            yield {
                "name": f"{language['name']}: {name}",
                "language": language["name"],
                "phrases": _phrases(language, key),
                "match": match,
                "action": action,
                "scope": scope,
                "reply": language["replies"][reply] if reply else "",
                "countries": "",
            }


def names() -> list[str]:
    return [language["name"] for language in _languages()]


def gather(key: str) -> list[str]:
    """One list, from all the languages: people mix them freely."""
    return [phrase for language in _languages() for phrase in language.get(key, [])]


@cache
def spoken_in(country: str) -> set[str]:
    return {language["name"] for language in _of(country)}


@cache
def false_friends(country: str) -> str:
    """Everyday words there that mean stop elsewhere: "para" is Turkish for money."""
    return "\n".join(line for language in _of(country) for line in language.get("everyday", []))


def _of(country: str) -> Iterator[dict[str, Any]]:
    return (one for one in _languages() if country in one.get("countries", "").split())


def _phrases(language: dict[str, Any], key: str) -> str:
    if key != "own_words":
        return "\n\n".join(language[key]).format_map(language["terms"])
    terms = {kind: " ".join(text.split()) for kind, text in language[key].items()}
    for kind, borrowed in BORROWED.items():
        terms[kind] = ", ".join(dict.fromkeys(f"{terms[kind]}, {borrowed}".split(", ")))
    return OWN_WORDS.format_map(terms)


@cache
def _languages() -> list[dict[str, Any]]:
    folder = files(__name__)
    return [tomllib.loads((folder / f"{code}.toml").read_text("utf-8")) for code in CODES]
