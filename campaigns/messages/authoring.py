"""Writing a template, and submitting it to Meta for review."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

from campaigns.messages import catalogue
from campaigns.models import Media, Number, Template
from campaigns.numbers.syncing import ask_for_sync, in_words
from core import audit
from core.audit import Actor
from core.refusals import Refusal
from whatsapp.client import Client
from whatsapp.providers import PROVIDERS
from whatsapp.results import ProviderError
from whatsapp.templates import (
    HEADER,
    MAX_BODY,
    MAX_CARD_BODY,
    MAX_CARD_BUTTONS,
    MEDIA,
    VARIABLE,
    SlotKind,
    variables,
)
from whatsapp.values import Json

# Labels that the default opt-out rules hear as "stop marketing".
OPT_OUT_LABELS = {
    "en": "Stop promotions",
    "ar": "إيقاف العروض",
    "bn": "অফার বন্ধ করুন",
    "de": "Werbung stoppen",
    "es": "Detener promociones",
    "fr": "Arrêter les promotions",
    "hi": "प्रमोशन बंद करें",
    "id": "Berhenti promosi",
    "it": "Interrompi promozioni",
    "mr": "ऑफर्स थांबवा",
    "pt": "Parar promoções",
    "ru": "Остановить рекламу",
    "ta": "சலுகைகளை நிறுத்து",
    "te": "ఆఫర్లు ఆపండి",
    "tr": "Reklamları durdur",
    "ur": "آفرز بند کریں",
}


@dataclass(frozen=True)
class Part:
    """The message or one of its cards, as its author wrote it."""

    body: str
    header_kind: SlotKind = SlotKind.TEXT
    header: str = ""
    sample: Media | None = None  # For Meta's reviewers. Each campaign sends a file of its own.
    footer: str = ""
    header_example: str = ""
    examples: dict[str, str] = field(default_factory=dict)
    buttons: list[Json] = field(default_factory=list)

    def components(self, named: bool, handle: str | None) -> list[Json]:
        header: Json = {"type": "HEADER", "format": self.header_kind.upper()}
        if self.header:
            examples = dict.fromkeys(variables(self.header), self.header_example)
            header |= {"text": self.header, **_example("header_text", self.header, examples, named)}
        elif handle:
            header["example"] = {"header_handle": [handle]}
        body = {"type": "BODY", "text": self.body}
        components: list[tuple[object, Json]] = [
            (self.header or self.header_kind != SlotKind.TEXT, header),
            (self.body, body | _example("body_text", self.body, self.examples, named)),
            (self.footer, {"type": "FOOTER", "text": self.footer}),
            (self.buttons, {"type": "BUTTONS", "buttons": self.buttons}),
        ]
        return [component for wanted, component in components if wanted]

    def faults(self, named: bool, longest: int) -> Iterator[tuple[str, str]]:
        for name, text in (("header", self.header), ("body", self.body)):
            if fault := _variable_fault(text, named):
                yield name, fault
        if len(VARIABLE.findall(self.header)) > 1:
            yield "header", "A header can have one variable at most."
        if self.body.startswith("{{") or self.body.endswith("}}"):
            yield "body", "The text cannot start or end with a variable. Add a word."
        if len(self.body) > longest:
            yield "body", f"Keep it to {longest:,} characters."
        if "{{" in self.footer:
            yield "footer", "A footer cannot have variables."


@dataclass(frozen=True)
class TemplateDraft:
    name: str
    language: str
    category: str
    message: Part
    cards: list[Part] = field(default_factory=list)
    ttl_seconds: int | None = None

    @property
    def parts(self) -> dict[str, Part]:
        """By what their keys start with."""
        return {"": self.message} | {f"card.{n}.": card for n, card in enumerate(self.cards)}

    @property
    def samples(self) -> dict[str, Media]:
        return {prefix + HEADER: part.sample for prefix, part in self.parts.items() if part.sample}

    @property
    def is_named(self) -> bool:
        texts = " ".join(part.header + part.body for part in self.parts.values())
        return not all(name.isdigit() for name in variables(texts))

    def components(self, handles: Mapping[str, str]) -> list[Json]:
        """`handles` are those of the uploaded samples."""
        message, *cards = (
            part.components(self.is_named, handles.get(prefix + HEADER))
            for prefix, part in self.parts.items()
        )
        carousel = {"type": "CAROUSEL", "cards": [{"components": card} for card in cards]}
        return [*message, carousel] if cards else message

    def request(self, handles: Mapping[str, str]) -> Json:
        return {
            "name": self.name,
            "language": self.language,
            "category": self.category,
            "parameter_format": "NAMED" if self.is_named else "POSITIONAL",
            "components": self.components(handles),
            **({"message_send_ttl_seconds": self.ttl_seconds} if self.ttl_seconds else {}),
        }

    def faults(self, number: Number | None) -> Iterator[tuple[str, str]]:
        """What the provider or Meta would refuse, by the key of what it is in."""
        needs_samples = any(part.header_kind in MEDIA for part in self.parts.values())
        if needs_samples and number and (advice := PROVIDERS[number.provider].sample_advice):
            yield "format", advice
        for prefix, part in self.parts.items():
            for name, fault in part.faults(self.is_named, MAX_CARD_BODY if prefix else MAX_BODY):
                yield prefix + name, fault
        if self.cards:
            yield from self._carousel_faults()

    def _carousel_faults(self) -> Iterator[tuple[str, str]]:
        if self.category != Template.Category.MARKETING:
            yield "category", "A carousel is for marketing only."
        kinds = [[button["type"] for button in card.buttons] for card in self.cards]
        if max(map(len, kinds)) > MAX_CARD_BUTTONS:
            yield "replies", "A card has room for two buttons, and the stop button is one."
        for index, card in enumerate(self.cards):
            if not card.body and any(other.body for other in self.cards):
                yield f"card.{index}.body", "If one card has text, they all need some."
            if len(kinds[index]) < max(map(len, kinds)):
                yield f"card.{index}.reply", "All the cards need the same kinds of button."


def _variable_fault(text: str, named: bool) -> str:
    names = variables(text)
    if text.count("{{") != len(VARIABLE.findall(text)) or any(
        name != name.lower() or f"{{{{{name}}}}}" not in text for name in names
    ):
        return "Write a variable like {{first_name}}: small letters and _, with no spaces."
    if named and any(name.isdigit() for name in names):
        return "Use either named variables or numbered ones, not both."
    if not named and names != [str(n) for n in range(1, len(names) + 1)]:
        return "Number the variables from {{1}}, with no gaps."
    return ""


def _example(key: str, text: str, examples: Mapping[str, str], named: bool) -> Json:
    given = {name: examples.get(name, "") for name in variables(text)}
    if not given:
        return {}
    if named:
        pairs = [{"param_name": name, "example": example} for name, example in given.items()]
        return {"example": {f"{key}_named_params": pairs}}
    listed = list(given.values())
    return {"example": {key: [listed] if key == "body_text" else listed}}


def opt_out_label(language: str) -> str:
    return OPT_OUT_LABELS.get(language.partition("_")[0], OPT_OUT_LABELS["en"])


def submit(draft: TemplateDraft, number: Number, actor: Actor) -> Template:
    try:
        with closing(Client(number.account)) as client:
            handles = {
                key: client.upload_sample(file.filename, file.content_type, bytes(file.data))
                for key, file in draft.samples.items()
            }
            request = draft.request(handles)
            answer = client.create_template(request)
    except ProviderError as error:
        raise Refusal(f"The template was not submitted. {in_words(error)}") from None
    # Meta's answer may already give another category than the one that was asked for.
    facts = catalogue.facts_of({**request, "status": "PENDING", **answer})
    template, _ = Template.objects.update_or_create(
        account_id=number.account_id,
        name=draft.name,
        language=draft.language,
        defaults=facts,
    )
    ask_for_sync(number, after=catalogue.LAG)  # In case the webhook with the verdict is missed.
    audit.log(actor, template, "Submitted it to Meta for review.")
    return template
