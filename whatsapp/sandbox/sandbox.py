"""The sandbox as its users hold it."""

import time
from collections import Counter
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from whatsapp import phones
from whatsapp.client import Account
from whatsapp.providers import PROVIDERS
from whatsapp.sandbox import control
from whatsapp.sandbox.cloud_api import CloudApi
from whatsapp.sandbox.manager import Manager
from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.phone import Phone
from whatsapp.sandbox.population import PERFECT, WITHHELD, FakePeople, Population
from whatsapp.sandbox.request_log import Request
from whatsapp.sandbox.scripts import Script
from whatsapp.sandbox.server import Call, Response, Server
from whatsapp.sandbox.simulation import Clock, Simulation, wall_clock
from whatsapp.sandbox.webhook_queue import SignedWebhook
from whatsapp.sandbox.webhook_sender import WebhookSender
from whatsapp.values import Json


class Sandbox:
    """Serves from `start()` to `stop()`, or within a `with` block. Any thread may use it."""

    def __init__(
        self,
        *,
        seed: int | str = 0,
        clock: Clock = wall_clock,
        population: Population = PERFECT,
        port: int = 0,
        webhook_url: str | None = None,
        webhook_connections: int = 4,
        latency: float = 0,
        review_seconds: float | None = None,
        keep_bodies: bool = True,
    ) -> None:
        self.port = port
        self.people = FakePeople(population, seed)
        self._simulation = simulation = Simulation(self.people, clock)
        self._lock = simulation.lock
        self._sender = WebhookSender(simulation, webhook_connections)
        self._api = api = CloudApi(simulation, self._sender, latency, review_seconds, keep_bodies)
        self._server: Server | None = None
        self.post_to(webhook_url)
        self.number = self.add_number()
        self.requests, self.calls, self.uploads = simulation.requests, api.calls, api.uploads
        self.marked_read = simulation.marked_read

    def start(self) -> Self:
        self._server = Server(self.port, self._handle, self._sender.run)
        self.port = self._server.port
        return self

    def stop(self) -> None:
        if self._server:
            self._server.stop()
            self._server = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    # Numbers

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def api_url(self) -> str:
        return self.account().api_url

    def account(self, number: BusinessNumber | None = None) -> Account:
        """What a client needs to send from the number; by default, the first."""
        number = number or self.number
        path = urlsplit(PROVIDERS[number.provider].api_url).path
        ids = number.phone_number_id, number.account_id
        return Account(number.provider, self.url + path, *ids, number.token)

    def add_number(self, **settings: Any) -> BusinessNumber:
        """Another number, on the same account and with the same secrets unless told otherwise."""
        with self._lock:
            n = len(self._simulation.numbers) + 1
            own: Json = {"phone_number_id": f"2{n:014}", "display_phone": f"+918{n:09}"}
            number = BusinessNumber(**own | settings)
            self._simulation.numbers[number.phone_number_id] = number
            return number

    # The other end

    def person(self, phone: str, number: BusinessNumber | None = None) -> Phone:
        return Phone(self._simulation, number or self.number, phone)

    def manager(self, number: BusinessNumber | None = None) -> Manager:
        return Manager(self._simulation, (number or self.number).account_id)

    # Faults

    def script(self, to: str = "", **what: Any) -> None:
        """See `Script` for what can be asked."""
        with self._lock:
            self._api.scripts.add(Script(to=to and phones.address(to), **what))

    def withhold(self, *people: str, times: int | None = 1) -> None:
        """Each person's next so many messages fail with the limit's code."""
        for phone in people:
            self.script(phone, fail=WITHHELD, times=times)

    def clear_scripts(self) -> None:
        with self._lock:
            self._api.scripts.clear()

    def release(self) -> None:
        """Answers the requests that hang."""
        with self._lock:
            self._api.releases += 1

    # What it saw

    @property
    def taken(self) -> list[Request]:
        """The requests that became messages, whether or not those arrived."""
        return [request for request in self.requests if request.taken]

    def counts(self) -> Json:
        with self._lock:
            taken = self.taken
            return {
                "requests": len(self.requests),
                "taken": len(taken),
                "people": len({request.to for request in taken}),
                "delivered": sum(request.delivered for request in taken),
                "codes": Counter(each.code for each in self.requests if each.code is not None),
                "webhooks_waiting": self.backlog(),
                "webhook_answers": dict(self._sender.answers),
            }

    # Webhooks

    def post_to(self, url: str | None) -> None:
        """Posts webhooks to this site, or this exact address. With None they are held."""
        self._sender.post_to(url)

    def backlog(self) -> int:
        """How many events are due and not yet answered with a 200."""
        return self._sender.backlog()

    def take_webhooks(self) -> list[SignedWebhook]:
        """Hands over the webhooks that are due, which the sandbox then forgets."""
        with self._lock:
            self._simulation.catch_up()
            return list(iter(self._simulation.webhooks.pop, None))

    def wait_for_webhooks(self, timeout: float = 30) -> None:
        deadline = time.monotonic() + timeout
        while waiting := self.backlog():
            if self._sender.url is None:
                raise ValueError("Webhooks are being held. Take them, or name an address.")
            if time.monotonic() > deadline:
                answers = dict(self._sender.answers)
                raise TimeoutError(f"{waiting} webhooks still wait. Answers by status: {answers}")
            time.sleep(0.01)

    # Memory

    def save(self, path: Path) -> None:
        """People, templates and unsent webhooks; not the numbers, the scripts or the log."""
        with self._lock:
            self._simulation.save(path)

    def load(self, path: Path) -> None:
        with self._lock:
            self._simulation.load(path)

    # Over HTTP

    def _handle(self, call: Call) -> Response:
        with self._lock:
            if call.target.startswith(control.PREFIX):
                return control.handle(call, self._inspect, self._act)
            return self._api.handle(call)

    def _inspect(self, name: str, query: Json) -> Json | None:
        match name:
            case "":
                return self.counts()
            case "backlog":
                return {"requests": len(self.requests), "webhooks_waiting": self.backlog()}
            case "requests":
                after = max(int(query.get("after", 0)), 0)
                page = self.requests[after : after + control.LARGEST_PAGE]
                return {"requests": [request.summary() for request in page]}
        return None

    def _act(self, name: str, arguments: Json) -> Json | None:
        number_id = arguments.pop("number", None)
        number = self._simulation.numbers[number_id] if number_id else None
        if name in control.PERSON_ACTIONS:
            person = self.person(arguments.pop("person"), number)
            return {"result": getattr(person, name)(**arguments)}
        if name in control.MANAGER_ACTIONS:
            return {"result": getattr(self.manager(number), name)(**arguments)}
        match name:
            case "add_number":
                return {"result": self.add_number(**arguments).phone_number_id}
            case "script":
                control.check_script(arguments)
                self.script(**arguments)
            case "clear_scripts" | "release":
                getattr(self, name)()
            case "post_to":
                self.post_to(arguments["url"])
            case _:
                return None
        return {"result": None}
