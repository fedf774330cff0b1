"""Making things happen to an account: Meta pauses a template, or changes the limit."""

from typing import Any

from whatsapp.sandbox import samples
from whatsapp.sandbox.simulation import TEMPLATE_STATUS, Simulation
from whatsapp.values import Json


class Manager:
    """WhatsApp Manager, for one account."""

    def __init__(self, simulation: Simulation, account_id: str) -> None:
        self._simulation, self._account_id = simulation, account_id

    @property
    def templates(self) -> dict[tuple[str, str], Json]:
        """By name and language. Changing these sends no webhook."""
        with self._simulation.lock:
            self._simulation.catch_up()
            return self._simulation.templates.of(self._account_id)

    def add_template(self, name: str, body: str, *others: Json, **fields: Any) -> Json:
        """Adds or replaces an approved marketing template; `fields` may say otherwise."""
        template = samples.template(name, body, *others, **fields)
        with self._simulation.lock:
            return self._simulation.templates.add(self._account_id, template)

    def change_template(
        self,
        name: str,
        language: str = "en_US",
        *,
        status: str = "",
        category: str = "",
        quality: str = "",
    ) -> None:
        """Changes the template, and says so by webhook."""
        with self._simulation.lock:
            template = self.templates[name, language]
            news: dict[str, Json] = {}
            if status:
                news[TEMPLATE_STATUS] = {"event": status, "reason": "NONE"}
            if category:
                change = {"previous_category": template["category"], "new_category": category}
                news["template_category_update"], template["category"] = change, category
            if quality:
                news["message_template_quality_update"] = {"new_quality_score": quality}
                template["quality_score"] = {"score": quality}
            for field, value in news.items():
                self._simulation.announce_template(self._account_id, template, field, value)

    def change_limit(self, tier: str) -> None:
        with self._simulation.lock:
            for number in self._simulation.numbers.values():
                if number.account_id == self._account_id:
                    number.tier = tier
        self.announce("business_capability_update", {"max_daily_conversations_per_business": tier})

    def restrict(self) -> None:
        """Says that the account may not start chats. Sends are refused only if scripted."""
        restriction = {"restriction_type": "RESTRICTED_BIZ_INITIATED_MESSAGING"}
        news = {"event": "ACCOUNT_RESTRICTION", "restriction_info": [restriction]}
        self.announce("account_update", news)

    def announce(self, field: str, value: Json) -> None:
        """Any other of Meta's account webhooks."""
        self._simulation.announce(self._account_id, field, value)
