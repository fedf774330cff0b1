"""What we know of each language: its default rules, its politeness and its negations.

Each file is one language. `{name}` in a phrase stands for that entry of its `[terms]`.
"""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from optouts.models.choices import Action, Match, Scope

CODES = ["en", "hi", "hi-latn", "es", "pt", "id", "ar", "fr", "de"]

# A file's list of phrases: the end of the rule's name, how they match, what they do, the reply.
RULES = {
    "stop": ("stop", Match.WORD, Action.OPT_OUT, Scope.ALL, "stopped"),
    "stop_alone": ("stop, if said alone", Match.WHOLE, Action.OPT_OUT, Scope.ALL, "stopped"),
    "stop_offers": ("stop offers", Match.WORD, Action.OPT_OUT, Scope.MARKETING, "offers_stopped"),
    "start": ("start", Match.WHOLE, Action.OPT_IN, Scope.ALL, "started"),
    "help": ("help", Match.WHOLE, Action.HELP, Scope.ALL, "help"),
    "unclear": ("unclear", Match.ANYWHERE, Action.REVIEW, Scope.ALL, ""),
    "unclear_alone": ("unclear, if said alone", Match.WHOLE, Action.REVIEW, Scope.ALL, ""),
}


def default_rules() -> Iterator[dict[str, str]]:
    for language in _languages():
        for key, (name, match, action, scope, reply) in RULES.items():
            yield {
                "name": f"{language['name']}: {name}",
                "phrases": "\n\n".join(language[key]).format_map(language["terms"]),
                "match": match,
                "action": action,
                "scope": scope,
                "reply": language["replies"][reply] if reply else "",
                "countries": language.get("countries", ""),
            }


def gather(key: str) -> list[str]:
    """One list, from all the languages: people mix them freely."""
    return [phrase for language in _languages() for phrase in language.get(key, [])]


@cache
def _languages() -> list[dict[str, Any]]:
    folder = files(__name__)
    return [tomllib.loads((folder / f"{code}.toml").read_text("utf-8")) for code in CODES]
