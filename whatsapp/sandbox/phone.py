"""Making things happen at WhatsApp's end: a person writes, Meta pauses a template."""

from datetime import timedelta
from threading import RLock
from typing import Any

from whatsapp import phones, values
from whatsapp.sandbox import identities, samples, template_checks, webhook_bodies
from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.request_log import Request
from whatsapp.sandbox.simulation import TEMPLATE_STATUS, Simulation
from whatsapp.values import Json


class Phone:
    """One person's phone, in a chat with one business number."""

    def __init__(
        self,
        simulation: Simulation,
        lock: RLock,
        log: list[Request],
        number: BusinessNumber,
        phone: str,
    ) -> None:
        self._simulation, self._lock, self._log, self._number = simulation, lock, log, number
        self._number_id = number.phone_number_id
        self.phone = phones.address(phone)
        self.wa_id = identities.wa_id(self.phone)
        self.user_id = identities.user_id(self.phone)

    @property
    def requests(self) -> list[Request]:
        """Every request for this person, from any number."""
        return [request for request in self._log if request.to == self.phone]

    def write(
        self, text: str, *, name: str = "", hide_phone: bool = False, from_ad: bool = False
    ) -> str:
        """Returns the message's id. With `hide_phone` it carries only a user id."""
        content: Json = {"type": "text", "text": {"body": text}}
        if from_ad:
            content["referral"] = {"source_type": "ad", "source_id": "1", "ctwa_clid": "sandbox"}
        return self._say(content, hide_phone, name)

    def write_to_other_app(self, text: str) -> None:
        """Writes in a thread that another app on the number answers."""
        self._tell(webhook_bodies.STANDBY, self._text(text, hours_ago=0))

    def wrote(self, text: str, *, hours_ago: float) -> None:
        """An old message of theirs arrives with the chat's history."""
        self._tell(webhook_bodies.HISTORY, self._text(text, hours_ago))

    def sign_up(self, signup_id: str = "1") -> None:
        """Opts in through one of WhatsApp's sign-up links."""
        part = {"wa_id": self.wa_id, "user_id": self.user_id, "category": "marketing_messages"}
        news = {"value": "signup", "signup_id": signup_id}
        at = int(self._simulation.clock().timestamp())
        self._tell(webhook_bodies.PREFERENCE, part | news | {"timestamp": at})

    def tap(self, label: str) -> str:
        """Taps a quick reply on the latest template, which returns the payload sent with it."""
        request = self._latest(template=True)
        template = self._simulation.templates.of(self._number.account_id)[
            request.template, request.language
        ]
        buttons = template_checks.parts_of(template).get("BUTTONS", {}).get("buttons", [])
        labels = [each.get("text") if each["type"] == "QUICK_REPLY" else None for each in buttons]
        if label not in labels:
            raise ValueError(f"{request.template} has no quick reply called {label}.")
        payload = label
        for sent in request.body.get("template", {}).get("components", []):
            if values.integer(sent.get("index")) == labels.index(label):
                payload = sent["parameters"][0]["payload"]
        context = {"from": self._number.display_phone[1:], "id": request.message_id}
        button = {"text": label, "payload": payload}
        return self._say({"type": "button", "button": button, "context": context})

    def read(self) -> None:
        self.report("read")

    def report(self, status: str, code: int | None = None, request: Request | None = None) -> None:
        """Another status, as of now, for the latest message or for that request."""
        with self._lock:
            request = request or self._latest()
            request.code = request.code if code is None else code
            self._simulation.report(request, [(status, 0)], self._simulation.clock())

    def stop(self, *, hide_phone: bool = False) -> None:
        """Switches marketing off in WhatsApp: a webhook now, and 131050 from here on."""
        self._prefer("stop", hide_phone)

    def resume(self, *, hide_phone: bool = False) -> None:
        self._prefer("resume", hide_phone)

    def cap(self, hours: float) -> None:
        """Puts them at Meta's limit for this long, with the penalty for early retries."""
        with self._lock:
            self._simulation.people.cap(
                self.phone, self._simulation.clock() + timedelta(hours=hours)
            )

    def change_number(self, phone: str, *, hide_phone: bool = False) -> None:
        """With `hide_phone`, WhatsApp gives only the two user ids."""
        new = phones.address(phone)
        system = {"previous_user_id": self.user_id, "user_id": identities.user_id(new)}
        if hide_phone:
            system["type"] = "user_changed_user_id"
        else:
            system |= {"type": "user_changed_number", "wa_id": identities.wa_id(new)}
        self._say({"type": "system", "system": system}, hide_phone)

    def _text(self, text: str, hours_ago: float) -> Json:
        at = self._simulation.clock() - timedelta(hours=hours_ago)
        sender = {"from": self.wa_id, "from_user_id": self.user_id}
        with self._lock:
            stamp = {"id": self._simulation.new_message_id(), "timestamp": str(int(at.timestamp()))}
        return sender | stamp | {"type": "text", "text": {"body": text}}

    def _tell(self, kind: str, part: Json) -> None:
        with self._lock:
            at = self._simulation.clock().timestamp()
            self._simulation.webhooks.add(
                webhook_bodies.Notice(at, self._number_id, kind, self.phone, part)
            )

    def _say(self, content: Json, hidden: bool = False, name: str = "") -> str:
        with self._lock:
            at = self._simulation.clock().timestamp()
            return self._simulation.say(
                self._number_id, self.phone, content, at, hidden=hidden, name=name
            )

    def _prefer(self, value: str, hidden: bool) -> None:
        with self._lock:
            at = self._simulation.clock().timestamp()
            self._simulation.prefer(self._number_id, self.phone, value, at, hidden=hidden)

    def _latest(self, *, template: bool = False) -> Request:
        for request in reversed(self.requests):
            ours = request.taken and request.number_id == self._number_id
            if ours and (request.template or not template):
                return request
        raise ValueError(f"Nothing has been sent to {self.phone}.")


class Manager:
    """WhatsApp Manager, for one account."""

    def __init__(self, simulation: Simulation, lock: RLock, account_id: str) -> None:
        self._simulation, self._lock, self._account_id = simulation, lock, account_id

    @property
    def templates(self) -> dict[tuple[str, str], Json]:
        """By name and language. Changing these sends no webhook."""
        with self._lock:
            self._simulation.catch_up()
            return self._simulation.templates.of(self._account_id)

    def add_template(self, name: str, body: str, *others: Json, **fields: Any) -> Json:
        """Adds or replaces an approved marketing template; `fields` may say otherwise."""
        template = samples.template(name, body, *others, **fields)
        with self._lock:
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
        with self._lock:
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
        with self._lock:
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
        with self._lock:
            self._simulation.announce(self._account_id, field, value)
