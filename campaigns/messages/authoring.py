"""Writing a text-and-buttons template, and submitting it to Meta for review."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from campaigns.messages import catalogue
from campaigns.models import Number, Template
from campaigns.numbers.syncing import ask_for_sync, in_words
from core import audit
from core.audit import Actor
from core.refusals import Refusal
from whatsapp.client import Client
from whatsapp.results import ProviderError
from whatsapp.templates import VARIABLE, Json, variables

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
class TemplateDraft:
    """A template as its author wrote it."""

    name: str
    language: str
    category: str
    body: str
    header: str = ""
    footer: str = ""
    header_example: str = ""
    examples: dict[str, str] = field(default_factory=dict)
    buttons: list[Json] = field(default_factory=list)
    ttl_seconds: int | None = None

    @property
    def is_named(self) -> bool:
        return not all(name.isdigit() for name in variables(self.header + self.body))

    def components(self) -> list[Json]:
        header_examples = dict.fromkeys(variables(self.header), self.header_example)
        header = {"type": "HEADER", "format": "TEXT", "text": self.header}
        body = {"type": "BODY", "text": self.body}
        parts: list[tuple[object, Json]] = [
            (self.header, header | self._example("header_text", self.header, header_examples)),
            (True, body | self._example("body_text", self.body, self.examples)),
            (self.footer, {"type": "FOOTER", "text": self.footer}),
            (self.buttons, {"type": "BUTTONS", "buttons": self.buttons}),
        ]
        return [component for wanted, component in parts if wanted]

    def request(self) -> Json:
        return {
            "name": self.name,
            "language": self.language,
            "category": self.category,
            "parameter_format": "NAMED" if self.is_named else "POSITIONAL",
            "components": self.components(),
            **({"message_send_ttl_seconds": self.ttl_seconds} if self.ttl_seconds else {}),
        }

    def faults(self) -> Iterator[tuple[str, str]]:
        """What Meta would refuse, by the part that it is in."""
        for part, text in (("header", self.header), ("body", self.body)):
            if fault := self._variable_fault(text):
                yield part, fault
        if len(VARIABLE.findall(self.header)) > 1:
            yield "header", "A header can have one variable at most."
        if self.body.startswith("{{") or self.body.endswith("}}"):
            yield "body", "The message cannot start or end with a variable. Add a word."
        if "{{" in self.footer:
            yield "footer", "A footer cannot have variables."

    def _variable_fault(self, text: str) -> str:
        names = variables(text)
        if text.count("{{") != len(VARIABLE.findall(text)) or any(
            name != name.lower() or f"{{{{{name}}}}}" not in text for name in names
        ):
            return "Write a variable like {{first_name}}: small letters and _, with no spaces."
        if self.is_named and any(name.isdigit() for name in names):
            return "Use either named variables or numbered ones, not both."
        if not self.is_named and names != [str(n) for n in range(1, len(names) + 1)]:
            return "Number the variables from {{1}}, with no gaps."
        return ""

    def _example(self, key: str, text: str, examples: dict[str, str]) -> Json:
        samples = {name: examples.get(name, "") for name in variables(text)}
        if not samples:
            return {}
        if self.is_named:
            named = [{"param_name": name, "example": sample} for name, sample in samples.items()]
            return {"example": {f"{key}_named_params": named}}
        listed = list(samples.values())
        return {"example": {key: [listed] if key == "body_text" else listed}}


def opt_out_label(language: str) -> str:
    return OPT_OUT_LABELS.get(language.partition("_")[0], OPT_OUT_LABELS["en"])


def submit(draft: TemplateDraft, number: Number, actor: Actor) -> Template:
    request = draft.request()
    try:
        with closing(Client(number.account)) as client:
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
