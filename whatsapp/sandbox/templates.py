"""Each account's templates: listing them, finding one to send, and taking new ones."""

import re

from whatsapp import values
from whatsapp.sandbox import resumable
from whatsapp.sandbox.errors import Rejection, require
from whatsapp.sandbox.samples import VARIABLE, samples
from whatsapp.values import Json

LARGEST_PAGE = 100
BODY_LENGTH, HEADER_LENGTH, CARD_BODY_LENGTH = 1024, 60, 160
_NAME = re.compile(r"[a-z0-9_]{1,512}")
_LONGEST = {
    "HEADER": HEADER_LENGTH,
    "BODY": BODY_LENGTH,
    "FOOTER": 60,
}
_UNSENDABLE = {"PAUSED": 132015, "DISABLED": 132016}


class TemplateStore:
    def __init__(self) -> None:
        self.accounts: dict[str, dict[tuple[str, str], Json]] = {}
        self.approved_at: dict[str, float] = {}  # By template id.
        self._last_id = 300_000_000_000_000

    def of(self, account_id: str) -> dict[tuple[str, str], Json]:
        """The account's templates, by name and language."""
        if account_id not in self.accounts:
            self.accounts[account_id] = {}
            for sample in samples():
                self.add(account_id, sample)
        return self.accounts[account_id]

    def add(self, account_id: str, template: Json) -> Json:
        templates, key = self.of(account_id), (template["name"], template["language"])
        template = {"id": templates.get(key, {}).get("id") or str(self._last_id + 1)} | template
        self._last_id = max(self._last_id, values.integer(template["id"]) or 0)
        templates[key] = template
        return template

    def sendable(self, account_id: str, name: str, language: str) -> Json:
        template = self.of(account_id).get((name, language))
        if template is None:
            raise Rejection(132001, f"The template {name} does not exist in {language}.")
        if (status := template["status"]) != "APPROVED":
            raise Rejection(_UNSENDABLE.get(status, 132001), f"The template is {status.lower()}.")
        return template

    def page(self, account_id: str, query: dict[str, str], url: str) -> Json:
        listed = [
            template
            for template in self.of(account_id).values()
            if all(template[key] == query[key] for key in ("name", "status") if key in query)
        ]
        start = max(values.integer(query.get("after")) or 0, 0)
        end = start + min(max(values.integer(query.get("limit")) or 25, 1), LARGEST_PAGE)
        paging: Json = {"cursors": {"before": str(start), "after": str(end)}}
        if end < len(listed):
            paging["next"] = f"{url}?after={end}"
        return {"data": listed[start:end], "paging": paging}

    def submit(self, account_id: str, draft: Json) -> Json:
        name, language = values.text(draft.get("name")), values.text(draft.get("language"))
        category = values.text(draft.get("category")).upper()
        require(_NAME.fullmatch(name), 100, "A name has only lowercase letters, digits and _.")
        require(language, 100, "The language is missing.")
        require(category in ("MARKETING", "UTILITY", "AUTHENTICATION"), 100, "Unknown category.")
        taken = (name, language) in self.of(account_id)
        require(not taken, 100, "A template with this name already exists in this language.")
        parts = parts_of(draft)
        require("BODY" in parts, 100, "A template needs a body.")
        named = values.text(draft.get("parameter_format")).upper() == "NAMED"
        _check_parts(parts, named, _LONGEST)
        if "CAROUSEL" in parts:
            require(category == "MARKETING", 100, "A carousel is for marketing only.")
            require(parts.keys() == {"BODY", "CAROUSEL"}, 100, "A carousel has a body and cards.")
            _check_cards(cards_of(parts), named)
        review = {"category": category, "status": "PENDING", "quality_score": {"score": "UNKNOWN"}}
        draft.pop("id", None)
        return self.add(account_id, draft | review)


def parts_of(template: Json) -> dict[str, Json]:
    """A template's components, by type."""
    components = map(values.mapping, values.items(template.get("components")))
    return {values.text(part.get("type")).upper(): part for part in components}


def cards_of(parts: dict[str, Json]) -> list[dict[str, Json]]:
    cards = values.items(parts.get("CAROUSEL", {}).get("cards"))
    return [parts_of(values.mapping(card)) for card in cards]


def _check_parts(parts: dict[str, Json], named: bool, longest: dict[str, int]) -> None:
    for kind, part in parts.items():
        format = _format(part)
        if kind in longest and format == "text":
            _check_wording(kind, part, named, longest[kind])
        elif kind == "HEADER" and format != "location":
            resumable.check_handle(part, format)
    _check_labels(_buttons(parts))


def _check_cards(cards: list[dict[str, Json]], named: bool) -> None:
    require(2 <= len(cards) <= 10, 100, "A carousel has 2 to 10 cards.")
    shapes = set()
    for card in cards:
        header = _format(card.get("HEADER", {}))
        kinds = [values.text(button.get("type")).upper() for button in _buttons(card)]
        require(header in ("image", "video"), 100, "A card needs an image or video header.")
        require(card.keys() <= {"HEADER", "BODY", "BUTTONS"}, 100, "A card has no such component.")
        fit = len(kinds) <= 2 and set(kinds) <= {"QUICK_REPLY", "URL", "PHONE_NUMBER"}
        require(fit, 100, "A card has up to 2 quick reply, URL or phone buttons.")
        _check_parts(card, named, {"BODY": CARD_BODY_LENGTH})
        shapes.add((header, "BODY" in card, *kinds))
    require(len(shapes) == 1, 100, "All cards need the same components.")


def _format(part: Json) -> str:
    return values.text(part.get("format", "text")).lower()


def _buttons(parts: dict[str, Json]) -> list[Json]:
    return [values.mapping(one) for one in values.items(parts.get("BUTTONS", {}).get("buttons"))]


def _check_wording(kind: str, part: Json, named: bool, longest: int) -> None:
    text, place = values.text(part.get("text")).strip(), kind.lower()
    require(0 < len(text) <= longest, 100, f"The {place} is empty or too long.")
    variables = VARIABLE.findall(text)
    if not variables:
        return
    most = {"HEADER": 1, "FOOTER": 0}.get(kind, len(variables))
    require(len(variables) <= most, 100, f"The {place} has too many variables.")
    fits = all(variable.isdigit() != named for variable in variables)
    require(fits, 100, f"The {place}'s variables do not match parameter_format.")
    at_edge = kind == "BODY" and (text.startswith("{{") or text.endswith("}}"))
    require(not at_edge, 100, "A variable cannot start or end the body.")
    key = f"{place}_text_named_params" if named else f"{place}_text"
    require(values.mapping(part.get("example")).get(key), 100, f"The {place} needs example.{key}.")


def _check_labels(buttons: list[Json]) -> None:
    require(len(buttons) <= 10, 100, "A template has at most 10 buttons.")
    for button in buttons:
        kind, label = values.text(button.get("type")).upper(), values.text(button.get("text"))
        require(kind, 100, "A button has no type.")
        require(kind == "COPY_CODE" or 0 < len(label) <= 25, 100, "A label has 1 to 25 characters.")
