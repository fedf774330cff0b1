"""The Cloud API's routes, at Meta's paths and at Kapso's."""

import asyncio
import json
import re
import time
from datetime import datetime
from functools import partial
from urllib.parse import parse_qsl

from whatsapp import phones, values
from whatsapp.payloads import TEXT_LENGTH
from whatsapp.sandbox import checks, identities, media
from whatsapp.sandbox.courier import TICK, Courier
from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.records import Request
from whatsapp.sandbox.rejections import Rejection, require
from whatsapp.sandbox.scripts import UNSCRIPTED, Script, Scripts
from whatsapp.sandbox.server import Answer, Call
from whatsapp.sandbox.world import TEMPLATE_STATUS, TIME_TO_LIVE, World
from whatsapp.values import Json

SYNC_SECONDS = 600  # Before a newly approved template works on the marketing endpoint.
_ROUTE = re.compile(r"(?:/meta/whatsapp)?/v\d+\.\d+/([^/?]+)(?:/(\w+))?(?:\?(.*))?")
_PHONE = re.compile(r"\+[1-9][0-9]{6,14}")
_HTML = b"<html><body><h1>Something went wrong</h1></body></html>"


class Graph:
    def __init__(self, world: World, courier: Courier) -> None:
        self._world = world
        self._courier = courier
        self.scripts = Scripts()
        self.requests: list[Request] = []
        self.calls: list[str] = []
        self.uploads: list[media.Upload] = []
        self.latency = 0.0
        self.review_seconds: float | None = None
        self.keep_bodies = True
        self.releases = 0

    def handle(self, call: Call) -> Answer:
        route = _ROUTE.fullmatch(call.target)
        if route is None:
            return Answer.of(
                Rejection(2500, "Unknown path. Is the version in it?").as_response(), 400
            )
        owner, edge, query = route[1], route[2] or "", route[3] or ""
        now = self._world.catch_up()
        if call.method == "POST" and edge in ("messages", "marketing_messages"):
            return self._send(call, owner, edge, now)
        self.calls.append(f"{call.method} {edge or 'number'}")
        script = self.scripts.claim(len(self.calls), management=True)
        try:
            result = self._manage(call, owner, edge, query, now) if script.takes else {}
        except Rejection as rejection:
            return Answer.of(rejection.as_response(), rejection.status)
        return self._answer(result, script, None)

    def _send(self, call: Call, number_id: str, edge: str, now: datetime) -> Answer:
        raw = call.body if self.keep_bodies else b""
        request = Request(len(self.requests) + 1, now, time.monotonic(), number_id, edge, raw)
        self.requests.append(request)
        try:
            body = _decode(call.body)
            request.to = _recipient(body)
            number = self._authorised(call, number_id)
            time_to_live = self._check(number, request, body)
        except Rejection as rejection:
            request.code = rejection.code
            answer = Answer.of(rejection.as_response(), rejection.status)
            answer.delay = self.latency
            return answer
        script = self.scripts.claim(request.n, request.to)
        if not script.takes:
            request.code = script.error
            return self._answer({}, script, request)
        request.message_id = self._world.new_message_id()
        self._world.carry(request, script, time_to_live)
        if "to" in body:
            contact = {"input": body["to"], "wa_id": identities.wa_id(request.to)}
        else:
            contact = {"input": body["recipient"], "user_id": body["recipient"]}
        status = "held_for_quality_assessment" if script.held else "accepted"
        message = {"id": request.message_id, "message_status": status}
        result = {"messaging_product": "whatsapp", "contacts": [contact], "messages": [message]}
        return self._answer(result, script, request)

    def _check(self, number: BusinessNumber, request: Request, body: Json) -> float:
        """Fills in the request's record, and returns how long the message may wait."""
        request.callback = values.text(body.get("biz_opaque_callback_data"))
        require(body.get("messaging_product") == "whatsapp", 100, "messaging_product is missing.")
        require(len(request.callback) <= 512, 100, "biz_opaque_callback_data is too long.")
        require(request.to != number.display_phone, 131021, "The recipient is the sender.")
        require(number.admits_another(), 130429, "The number's throughput has been reached.")
        marketing_api = request.endpoint == "marketing_messages"
        kind = body.get("type", "text")
        require(kind in ("text", "template"), 131051, "The sandbox takes text and templates.")
        if kind == "text":
            require(not marketing_api, 131055, "This endpoint takes only marketing templates.")
            text = values.text(values.mapping(body.get("text")).get("body"))
            require(0 < len(text) <= TEXT_LENGTH, 100, "The text is empty or too long.")
            request.category = "service"
            return TIME_TO_LIVE
        sent = values.mapping(body.get("template"))
        request.template = values.text(sent.get("name"))
        request.language = values.text(values.mapping(sent.get("language")).get("code"))
        template = self._world.library.sendable(
            number.account_id, request.template, request.language
        )
        request.category = template["category"].lower()
        checks.check_values(template, sent.get("components"), request.at)
        if marketing_api:
            return self._check_marketing_api(number, request, body, template)
        require("optimization_spec" not in template, 131061, "It has a max price.")
        barred = request.marketing and number.marketing_api_only
        require(not barred, 131063, "Marketing is switched off on the Cloud API.")
        return TIME_TO_LIVE

    def _check_marketing_api(
        self, number: BusinessNumber, request: Request, body: Json, template: Json
    ) -> float:
        require(request.marketing, 134100, "This endpoint takes only marketing templates.")
        if not number.onboarded:
            require(body.get("product_policy") != "STRICT", 134102, "Onboarding is not finished.")
            return TIME_TO_LIVE
        age = request.at.timestamp() - self._world.approved_at.get(template["id"], 0)
        require(age >= SYNC_SECONDS, 134101, "The template is still syncing.")
        request.category = "marketing_lite"
        return values.integer(template.get("message_send_ttl_seconds")) or TIME_TO_LIVE

    def _manage(self, call: Call, owner: str, edge: str, query: str, now: datetime) -> Json:
        number = self._authorised(call, owner, account=edge == "message_templates")
        match call.method, edge:
            case "GET", "":
                return number.describe()
            case "GET", "message_templates":
                url = f"http://{call.headers.get('host')}{call.target.partition('?')[0]}"
                return self._world.library.page(owner, dict(parse_qsl(query)), url)
            case "POST", "message_templates":
                template = self._world.library.submit(owner, _decode(call.body))
                if self.review_seconds is not None:
                    self._world.announce_template(
                        owner, template, TEMPLATE_STATUS, {"event": "APPROVED"}, self.review_seconds
                    )
                return {key: template[key] for key in ("id", "status", "category")}
            case "POST", "media":
                self.uploads.append(
                    media.take(call.headers.get("content-type", ""), call.body, now)
                )
                return {"id": self.uploads[-1].media_id}
        raise Rejection(100, f"Unsupported {call.method} request.")

    def _authorised(self, call: Call, owner: str, *, account: bool = False) -> BusinessNumber:
        holders = [each for each in self._world.numbers.values() if _has_token(call, each)]
        require(holders, 190, "The access token is not valid.")
        for number in holders:
            if owner == (number.account_id if account else number.phone_number_id):
                return number
        raise Rejection(100, f"The object with id {owner} does not exist, or is not yours.")

    def _answer(self, result: Json, script: Script, request: Request | None) -> Answer:
        if script.error is not None:
            rejection = Rejection(script.error)
            answer = Answer.of(rejection.as_response(), script.status or rejection.status)
        elif script.html:
            answer = Answer(script.status or 502, _HTML, "text/html")
        elif script.status:
            answer = Answer.of({"error": "Simulated by the sandbox."}, script.status)
        else:
            answer = Answer.of(result)
        answer.delay = self.latency + script.delay
        answer.reset = script.reset
        if script is not UNSCRIPTED and (script.early or script.call or script.hang):
            answer.first = partial(self._interlude, script, request, self.releases)
        return answer

    async def _interlude(self, script: Script, request: Request | None, releases: int) -> None:
        if script.early and request:
            await self._courier.until_answered(request.message_id)
        if script.call and request:
            await asyncio.to_thread(script.call, request)
        while script.hang and self.releases == releases:
            await asyncio.sleep(TICK)


def _has_token(call: Call, number: BusinessNumber) -> bool:
    if number.provider == "kapso":
        return call.headers.get("x-api-key") == number.token
    return call.headers.get("authorization") == f"Bearer {number.token}"


def _decode(body: bytes) -> Json:
    try:
        return values.mapping(json.loads(body))
    except (ValueError, RecursionError):
        raise Rejection(100, "The body is not JSON.") from None


def _recipient(body: Json) -> str:
    if "to" not in body:
        phone = identities.phone_of(values.text(body.get("recipient")))
        require(phone, 131009, "There is no `to`, and `recipient` is not a known user id.")
        return phone
    # Meta would put the sender's country code in front, and perhaps reach a stranger.
    to = values.text(body["to"])
    require(_PHONE.fullmatch(to), 131009, "`to` must be a phone number with its +.")
    return phones.from_wa_id(to[1:])
