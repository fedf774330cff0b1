"""A variable's value as a marketer writes it: text with `{field}` or `{field|fallback}`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from core.refusals import Refusal
from whatsapp.templates import collapse

LINK = "link"
BUILT_IN_FIELDS = ("first_name", "name", "phone")

TOKEN = re.compile(r"\\([{}])|\{([^{}|]+)(?:\|([^{}]*))?\}|(\{)")
LONE_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


class MissingValue(Refusal):
    """A variable is empty for this person, and has no fallback."""


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    fallback: str | None


@dataclass(frozen=True, slots=True)
class Pattern:
    """Parsed once, so that nothing in a person's own values is ever read as a placeholder."""

    parts: tuple[str | Field, ...]
    has_stray_brace: bool = False

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        parts: list[str | Field] = []
        position, stray = 0, False
        for match in TOKEN.finditer(text):
            escaped, name, fallback, brace = match.groups()
            parts.append(text[position : match.start()])
            parts.append(escaped or brace or Field("_".join(name.lower().split()), fallback))
            position, stray = match.end(), stray or bool(brace)
        parts.append(text[position:])
        return cls(tuple(part for part in parts if part), stray)

    @property
    def fields(self) -> list[str]:
        return [part.name for part in self.parts if isinstance(part, Field)]

    @property
    def fixed_text(self) -> str:
        return collapse("".join(part for part in self.parts if isinstance(part, str)))

    def text(self, value_of: Callable[[str], str]) -> str:
        return collapse("".join(_resolve(part, value_of) for part in self.parts))

    def url(self, value_of: Callable[[str], str]) -> str:
        """Percent-encoded. Only the marketer's own text may shape the address with / ? & = #."""
        return "".join(
            quote(LONE_PERCENT.sub("%25", part), safe="/?&=#%:")
            if isinstance(part, str)
            else quote(_resolve(part, value_of), safe="")
            for part in self.parts
        )


def with_fallback(text: str, fallback: str) -> str:
    """Give this fallback to each field that has none of its own."""

    def add(match: re.Match[str]) -> str:
        return f"{{{match[2]}|{fallback}}}" if match[2] and match[3] is None else match[0]

    return TOKEN.sub(add, text) if fallback else text


def split_fallback(text: str) -> tuple[str, str]:
    """The reverse of `with_fallback`, where all the fields share one."""
    fallbacks = {match[3] for match in TOKEN.finditer(text) if match[2]}
    if len(fallbacks) != 1 or not (fallback := fallbacks.pop()):
        return text, ""
    return TOKEN.sub(lambda match: f"{{{match[2]}}}" if match[2] else match[0], text), fallback


def _resolve(part: str | Field, value_of: Callable[[str], str]) -> str:
    if isinstance(part, str):
        return part
    if value := collapse(value_of(part.name)):
        return value
    if part.fallback is None:
        raise MissingValue(f"This person has no {part.name}, and there is no fallback.")
    return collapse(part.fallback)
