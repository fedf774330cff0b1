"""WhatsApp's state, and what follows an accepted message: statuses, and what the person does."""

import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from threading import RLock

from whatsapp import phones
from whatsapp.sandbox import identities, scripts
from whatsapp.sandbox.errors import status_error
from whatsapp.sandbox.files import Files
from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.population import DAY, WITHHELD, FakePeople, Memory, Reaction
from whatsapp.sandbox.request_log import Request
from whatsapp.sandbox.scripts import Script
from whatsapp.sandbox.templates import TemplateStore
from whatsapp.sandbox.webhook_bodies import MESSAGE, PREFERENCE, FakeNotice
from whatsapp.sandbox.webhook_queue import WebhookQueue
from whatsapp.values import Json

Clock = Callable[[], datetime]

TEMPLATE_STATUS = "message_template_status_update"
OUTSIDE_WINDOW = 131047
TIME_TO_LIVE = 30 * DAY


def wall_clock() -> datetime:
    return datetime.now(UTC)


class Simulation:
    def __init__(self, people: FakePeople, clock: Clock) -> None:
        self.people = people
        self.clock = clock
        self.numbers: dict[str, BusinessNumber] = {}
        self.templates = TemplateStore()
        self.webhooks = WebhookQueue(self.numbers, self._happen)
        self.requests: list[Request] = []
        self.files = Files()
        self.marked_read: list[str] = []
        self.lock = RLock()
        # Ids must not repeat after a restart, so they do not come from the seed.
        self._run, self._serial = secrets.token_hex(5).upper(), count(1)

    def catch_up(self) -> datetime:
        now = self.clock()
        self.webhooks.advance(now.timestamp())
        return now

    def new_message_id(self) -> str:
        return f"wamid.SANDBOX{self._run}{next(self._serial):09X}"

    def carry(self, request: Request, script: Script, time_to_live: float = TIME_TO_LIVE) -> None:
        """Decides the fate of a message that was taken, and plans its webhooks."""
        if script.statuses is not None:
            request.code = script.fail
            self.report(request, [(status, 0) for status in script.statuses])
            return
        if script.fail is not None:
            request.code = script.fail
        elif script.held:
            return
        elif script.reaction is None or self._is_barred(request):
            request.code = self._verdict(request)
        if request.code == WITHHELD:
            request.code = self.numbers[request.number_id].limit_code
        if request.code is not None:
            self.report(request, [("failed", 0)])
            return
        reaction = script.reaction or self.people.react(
            request.to, request.at, marketing=request.marketing
        )
        self._play(request, reaction, time_to_live)

    def report(
        self, request: Request, steps: Sequence[tuple[str, float]], start: datetime | None = None
    ) -> None:
        """Plans statuses, each so many seconds after the start (by default, the request)."""
        wa_id, user_id = identities.wa_id(request.to), identities.user_id(request.to)
        earlier: list[Json] = []
        for status, seconds in steps:
            at = (start or request.at).timestamp() + seconds
            part: Json = {
                "id": request.message_id,
                "status": status,
                "timestamp": str(int(at)),
                "recipient_id": wa_id,
            }
            if status == "failed":
                part["errors"] = [status_error(131000 if request.code is None else request.code)]
            else:
                part["recipient_user_id"] = user_id
            if status in ("sent", "delivered"):
                part["pricing"] = _pricing(request.category)
            if request.callback:
                part["biz_opaque_callback_data"] = request.callback
            request.delivered |= status in ("delivered", "read")
            self.webhooks.add(FakeNotice(at, request.number_id, status, request.to, part, earlier))
            earlier = [*earlier, part]

    def tell(self, notice: FakeNotice) -> None:
        with self.lock:
            self.webhooks.add(notice)

    def message(self, phone: str, content: Json, at: float, *, hidden: bool) -> Json:
        """A message from the person; `hidden` leaves their phone out of it."""
        part = {"id": self.new_message_id(), "timestamp": str(int(at))}
        part["from_user_id"] = identities.user_id(phone)
        return part | ({} if hidden else {"from": identities.wa_id(phone)}) | content

    def announce(self, account_id: str, field: str, value: Json, after: float = 0) -> None:
        """Tells of the account or a template, once, through the account's first number."""
        number = next(each for each in self.numbers.values() if each.account_id == account_id)
        at = self.clock().timestamp() + after
        self.tell(FakeNotice(at, number.phone_number_id, field, "", value))

    def announce_template(
        self, account_id: str, template: Json, field: str, news: Json, after: float = 0
    ) -> None:
        about = {
            "message_template_id": int(template["id"]),
            "message_template_name": template["name"],
            "message_template_language": template["language"].replace("_", "-"),
        }
        self.announce(account_id, field, about | news, after)

    def save(self, path: Path) -> None:
        state = {
            "people": {phone: asdict(memory) for phone, memory in self.people.memories.items()},
            "templates": {key: [*each.values()] for key, each in self.templates.accounts.items()},
            "approved_at": self.templates.approved_at,
            "due": self.webhooks.unanswered(),
            "later": self.webhooks.later,
        }
        unfinished = path.with_name(path.name + ".new")
        unfinished.write_text(json.dumps(state))
        unfinished.replace(path)

    def load(self, path: Path) -> None:
        try:
            state = json.loads(path.read_text())
            self.people.memories = {key: Memory(**each) for key, each in state["people"].items()}
            for account_id, templates in state["templates"].items():
                self.templates.accounts[account_id] = {}
                for template in templates:
                    self.templates.add(account_id, template)
            self.templates.approved_at = state["approved_at"]
            due = (FakeNotice(*row) for row in state["due"])
            self.webhooks.due.extend(each for each in due if each.number_id in self.numbers)
            for row in state["later"]:
                self.webhooks.add(FakeNotice(*row))
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ValueError(f"{path} is not a saved sandbox. Delete it to start afresh.") from None

    def _is_barred(self, request: Request) -> bool:
        """A scripted reaction overrides chance, but not the window or the person's own choice."""
        return request.category == "service" or self.people.has_stopped(request.to)

    def _verdict(self, request: Request) -> int | None:
        people, phone, now = self.people, request.to, request.at
        if request.category == "service":
            return None if people.window_is_open(phone, now, request.number_id) else OUTSIDE_WINDOW
        if phone in scripts.TEST_CAPS and request.marketing:
            # The cap comes back a week after it lifted, so that the number can be used again.
            lifted = people.memory(phone).capped_until
            if now.timestamp() > lifted + 7 * DAY:
                people.cap(phone, now + timedelta(seconds=scripts.TEST_CAPS[phone]))
        sender = self.numbers[request.number_id].display_phone
        return people.send(
            phone,
            now,
            marketing=request.marketing,
            number_id=request.number_id,
            exempt_sender=phones.is_limit_exempt(phones.country(sender)),
        )

    def _play(self, request: Request, reaction: Reaction, time_to_live: float) -> None:
        steps: list[tuple[str, float]] = [("sent", 0)]
        if reaction.delivered is not None and reaction.delivered <= time_to_live:
            steps.append(("delivered", reaction.delivered))
            if reaction.read is not None:
                steps.append(("read", reaction.read))
        self.report(request, steps)
        if reaction.answered is None or not request.marketing:
            return
        at = request.at.timestamp() + reaction.answered
        hidden = self.people.has_username(request.to)
        if reaction.text:
            content = text_content(reaction.text)
            kind, part = MESSAGE, self.message(request.to, content, at, hidden=hidden)
        else:
            kind, part = PREFERENCE, preference(request.to, "stop", at, hidden=hidden)
        self.webhooks.add(FakeNotice(at, request.number_id, kind, request.to, part))

    def _happen(self, notice: FakeNotice) -> None:
        """What a notice tells of takes effect when it falls due, whether or not anyone listens."""
        if notice.kind == MESSAGE and notice.part["type"] != "system":
            self.people.write(
                notice.phone, datetime.fromtimestamp(notice.at, UTC), notice.number_id
            )
        elif notice.kind == PREFERENCE:
            self.people.memory(notice.phone).stopped = notice.part["value"] == "stop"
        elif notice.kind == TEMPLATE_STATUS:
            for template in self.templates.of(self.numbers[notice.number_id].account_id).values():
                if template["id"] == str(notice.part.get("message_template_id")):
                    if template["status"] == "PENDING":
                        self.templates.approved_at[template["id"]] = notice.at
                    template["status"] = notice.part["event"]


def text_content(body: str) -> Json:
    return {"type": "text", "text": {"body": body}}


def preference(phone: str, value: str, at: float, *, hidden: bool) -> Json:
    part = {"category": "marketing_messages", "value": value, "timestamp": int(at)}
    part["user_id"] = identities.user_id(phone)
    return part if hidden else part | {"wa_id": identities.wa_id(phone)}


def _pricing(category: str) -> Json:
    free = category == "service"
    kind = "free_customer_service" if free else "regular"
    return {"billable": not free, "pricing_model": "PMP", "type": kind, "category": category}
