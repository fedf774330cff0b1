"""Making things happen on a person's phone: they write, tap, read or opt out."""

from base64 import b64decode
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qs, urlsplit

from whatsapp import phones, values
from whatsapp.parsing.parts import FILE_KINDS
from whatsapp.sandbox import identities
from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.population import HOUR
from whatsapp.sandbox.request_log import Request
from whatsapp.sandbox.scripts import Script
from whatsapp.sandbox.simulation import Simulation, preference, text_content
from whatsapp.sandbox.templates import cards_of, parts_of
from whatsapp.sandbox.webhook_bodies import HISTORY, MESSAGE, PREFERENCE, STANDBY, FakeNotice
from whatsapp.values import Json

SAMPLE_AD = {"source_type": "ad", "source_id": "1", "ctwa_clid": "sandbox"}


class Phone:
    """One person's phone, in a chat with one business number."""

    def __init__(self, simulation: Simulation, number: BusinessNumber, phone: str) -> None:
        self._simulation, self._number = simulation, number
        self._number_id = number.phone_number_id
        self.phone = phones.address(phone)
        self.wa_id = identities.wa_id(self.phone)
        self.user_id = identities.user_id(self.phone)

    @property
    def requests(self) -> list[Request]:
        """Every request for this person, from any number."""
        return [request for request in self._simulation.requests if request.to == self.phone]

    def write(
        self,
        text: str,
        *,
        name: str = "",
        hide_phone: bool = False,
        from_ad: bool = False,
        referral: Json | None = None,
    ) -> str:
        """Returns the message's id. With `hide_phone` it carries only a user id.

        `referral` gives the details of the ad that they came from, in Meta's words.
        """
        content = text_content(text)
        if from_ad or referral:
            content["referral"] = SAMPLE_AD | (referral or {})
        return self._say(content, hide_phone, name)

    def send_file(
        self, kind: str, content_type: str, data: bytes | str, caption: str = "", filename: str = ""
    ) -> str:
        """An `image`, `audio`, `video`, `document` or `sticker`. As text, `data` is base64."""
        if kind not in FILE_KINDS:
            raise ValueError(f"A file's kind is one of {', '.join(FILE_KINDS)}.")
        data = b64decode(data, validate=True) if isinstance(data, str) else bytes(memoryview(data))
        media_id = self._simulation.files.add(content_type, data, self._simulation.clock())
        file = {"id": media_id, "mime_type": content_type, "caption": caption, "filename": filename}
        return self._say({"type": kind, kind: {key: value for key, value in file.items() if value}})

    def send_location(
        self, latitude: float, longitude: float, name: str = "", address: str = ""
    ) -> str:
        place = {"latitude": latitude, "longitude": longitude, "name": name, "address": address}
        return self._say({"type": "location", "location": place})

    def tap_link(self, url: str, **how: Any) -> str:
        """Taps a wa.me link, and sends its text to the number that it names. `how` is as above."""
        link = urlsplit(url)
        texts = parse_qs(link.query).get("text")
        if link.hostname != "wa.me" or not texts:
            raise ValueError(f"{url} is not a wa.me link with a text.")
        for number in self._simulation.numbers.values():
            if number.display_phone == f"+{link.path.strip('/')}":
                return Phone(self._simulation, number, self.phone).write(texts[0], **how)
        raise ValueError(f"{url} opens a chat with none of the sandbox's numbers.")

    def write_to_other_app(self, text: str) -> None:
        """Writes in a thread that another app on the number answers."""
        self._say(text_content(text), kind=STANDBY)

    def sent_by_other_app(
        self,
        category: str = "marketing",
        *,
        fail: int | None = None,
        statuses: list[str] | None = None,
        callback: str = "",
    ) -> str:
        """Another app on the number sends them a template, of which we get only the statuses.

        It counts toward Meta's limit. `fail` and `statuses` are as in a script.
        """
        with self._simulation.lock:
            request = Request(0, self._simulation.catch_up(), 0, self._number_id, "messages", b"")
            request.to, request.category, request.callback = self.phone, category, callback
            request.message_id = self._simulation.new_message_id()
            self._simulation.carry(request, Script(fail=fail, statuses=statuses))
            return request.message_id

    def wrote(self, text: str, *, hours_ago: float) -> None:
        """An old message of theirs arrives with the chat's history."""
        self._say(text_content(text), kind=HISTORY, age=hours_ago * HOUR)

    def sign_up(self, signup_id: str = "1") -> None:
        """Opts in through one of WhatsApp's sign-up links."""
        self._prefer("signup", False, signup_id=signup_id)

    def tap(self, label: str, card: int | None = None) -> str:
        """Taps a quick reply on the latest template, which returns the payload sent with it."""
        request = self._latest(template=True)
        templates = self._simulation.templates.of(self._number.account_id)
        parts = parts_of(templates[request.template, request.language])
        components = request.body.get("template", {}).get("components", [])
        if card is not None:
            cards = parts_of({"components": components})["CAROUSEL"]["cards"]
            parts, components = cards_of(parts)[card], cards[card]["components"]
        buttons = parts.get("BUTTONS", {}).get("buttons", [])
        labels = [each.get("text") if each["type"] == "QUICK_REPLY" else None for each in buttons]
        if label not in labels:
            raise ValueError(f"{request.template} has no quick reply called {label}.")
        payload = label
        for sent in components:
            if values.integer(sent.get("index")) == labels.index(label):
                payload = sent["parameters"][0]["payload"]
        context = {"from": self._number.display_phone[1:], "id": request.message_id}
        button = {"text": label, "payload": payload}
        return self._say({"type": "button", "button": button, "context": context})

    def read(self) -> None:
        self.report("read")

    def report(self, status: str, code: int | None = None, request: Request | None = None) -> None:
        """Another status, as of now, for the latest message or for that request."""
        with self._simulation.lock:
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
        with self._simulation.lock:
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

    def _say(
        self, part: Json, hidden: bool = False, name: str = "", kind: str = MESSAGE, age: float = 0
    ) -> str:
        now = self._simulation.clock().timestamp()
        part = self._simulation.message(self.phone, part, now - age, hidden=hidden)
        self._simulation.tell(FakeNotice(now, self._number_id, kind, self.phone, part, name=name))
        return str(part["id"])

    def _prefer(self, value: str, hidden: bool, **more: str) -> None:
        now = self._simulation.clock().timestamp()
        part = preference(self.phone, value, now, hidden=hidden) | more
        self._simulation.tell(FakeNotice(now, self._number_id, PREFERENCE, self.phone, part))

    def _latest(self, *, template: bool = False) -> Request:
        for request in reversed(self.requests):
            ours = request.taken and request.number_id == self._number_id
            if ours and (request.template or not template):
                return request
        raise ValueError(f"Nothing has been sent to {self.phone}.")
