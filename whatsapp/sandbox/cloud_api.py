"""The Cloud API's routes, under any provider's path."""

import asyncio
import json
import re
import time
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from urllib.parse import parse_qsl

from whatsapp import values
from whatsapp.providers import PROVIDERS
from whatsapp.sandbox import files, identities, media, resumable, validation
from whatsapp.sandbox.errors import SIMULATED, Rejection, require
from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.request_log import Request
from whatsapp.sandbox.scripts import UNSCRIPTED, Script, Scripts
from whatsapp.sandbox.server import Call, Response
from whatsapp.sandbox.simulation import TEMPLATE_STATUS, Simulation
from whatsapp.sandbox.webhook_sender import TICK, WebhookSender
from whatsapp.values import Json

_ROUTE = re.compile(r"(?:/[a-z]+)*/v\d+\.\d+/([^/?]+)(?:/(\w+))?(?:\?(.*))?")
_READ_RECEIPT = re.compile(rb'"status": ?"read"')
_HTML = b"<html><body><h1>Something went wrong</h1></body></html>"


@dataclass
class CloudApi:
    simulation: Simulation
    sender: WebhookSender
    latency: float
    review_seconds: float | None
    keep_bodies: bool
    scripts: Scripts = field(default_factory=Scripts)
    calls: list[str] = field(default_factory=list)
    uploads: list[media.UploadedMedia] = field(default_factory=list)
    releases: int = 0

    def handle(self, call: Call) -> Response:
        route = _ROUTE.fullmatch(call.target)
        if route is None:
            return Rejection(2500, "Unknown path. Is the version in it?").answer()
        owner, edge, query = route[1], route[2] or "", route[3] or ""
        now = self.simulation.catch_up()
        is_receipt = _READ_RECEIPT.search(call.body) if edge == "messages" else None
        if call.method == "POST" and edge in ("messages", "marketing_messages") and not is_receipt:
            return self._send(call, owner, edge, now)
        self.calls.append(f"{call.method} {edge or 'number'}")
        script = self.scripts.claim(len(self.calls), management=True)
        try:
            if script.takes and edge == files.EDGE and owner in self.simulation.files:
                return self._download(call, owner, query, now)
            result = self._manage(call, owner, edge, query, now) if script.takes else {}
        except Rejection as rejection:
            return rejection.answer()
        return self._answer(result, script, None)

    def _send(self, call: Call, number_id: str, edge: str, now: datetime) -> Response:
        raw = call.body if self.keep_bodies else b""
        log = self.simulation.requests
        request = Request(len(log) + 1, now, time.monotonic(), number_id, edge, raw)
        log.append(request)
        try:
            body = _decode(call.body)
            request.to = validation.recipient(body)
            number = self._authorised(call, number_id)
            time_to_live = validation.check(self.simulation, number, request, body)
        except Rejection as rejection:
            request.code = rejection.code
            answer = rejection.answer()
            answer.delay = self.latency
            return answer
        script = self.scripts.claim(request.n, request.to)
        if not script.takes:
            request.code = script.error
            return self._answer({}, script, request)
        request.message_id = self.simulation.new_message_id()
        self.simulation.carry(request, script, time_to_live)
        if "to" in body:
            contact = {"input": body["to"], "wa_id": identities.wa_id(request.to)}
        else:
            contact = {"input": body["recipient"], "user_id": body["recipient"]}
        status = "held_for_quality_assessment" if script.held else "accepted"
        message = {"id": request.message_id, "message_status": status}
        result = {"messaging_product": "whatsapp", "contacts": [contact], "messages": [message]}
        return self._answer(result, script, request)

    def _download(self, call: Call, media_id: str, query: str, now: datetime) -> Response:
        has_token = any(_has_token(call, each) for each in self.simulation.numbers.values())
        is_signed = self.simulation.files.is_signed(media_id, query)
        require(has_token or is_signed, 190, "The access token is not valid.")
        return self.simulation.files.serve(media_id, now)

    def _manage(self, call: Call, owner: str, edge: str, query: str, now: datetime) -> Json:
        if owner in self.simulation.files:
            number = self._authorised(call, dict(parse_qsl(query)).get("phone_number_id", ""))
            url = f"http://{call.headers.get('host')}{call.target.partition('?')[0]}"
            signed = bool(PROVIDERS[number.provider].signed_media_link)
            return self.simulation.files.describe(owner, url, now, signed=signed)
        if resumable.owns(owner, edge):
            self._authorise_app(call)
            return resumable.answer(call, owner, edge, query)
        number = self._authorised(call, owner, account=edge == "message_templates")
        match call.method, edge:
            case "GET", "":
                return number.describe(dict(parse_qsl(query)).get("fields", ""))
            case "GET", "message_templates":
                url = f"http://{call.headers.get('host')}{call.target.partition('?')[0]}"
                return self.simulation.templates.page(owner, dict(parse_qsl(query)), url)
            case "POST", "message_templates":
                template = self.simulation.templates.submit(owner, _decode(call.body))
                if self.review_seconds is not None:
                    self.simulation.announce_template(
                        owner, template, TEMPLATE_STATUS, {"event": "APPROVED"}, self.review_seconds
                    )
                return {key: template[key] for key in ("id", "status", "category")}
            case "POST", "messages":
                message_id = values.text(_decode(call.body).get("message_id"))
                require(message_id.startswith("wamid."), 131009, "That is no message's id.")
                self.simulation.marked_read.append(message_id)
                return {"success": True}
            case "POST", "media":
                upload = media.take(call.headers.get("content-type", ""), call.body, now)
                self.uploads.append(upload)
                return {"id": upload.media_id}
        raise Rejection(100, f"Unsupported {call.method} request.")

    def _authorised(self, call: Call, owner: str, *, account: bool = False) -> BusinessNumber:
        holders = [each for each in self.simulation.numbers.values() if _has_token(call, each)]
        require(holders, 190, "The access token is not valid.")
        for number in holders:
            if owner == (number.account_id if account else number.phone_number_id):
                return number
        raise Rejection(100, f"The object with id {owner} does not exist, or is not yours.", 33)

    def _authorise_app(self, call: Call) -> None:
        numbers = self.simulation.numbers.values()
        oauth = call.headers.get("authorization")
        holders = [n for n in numbers if _has_token(call, n) or oauth == f"OAuth {n.token}"]
        require(holders, 190, "The access token is not valid.")
        is_offered = not PROVIDERS[holders[0].provider].sample_advice
        require(is_offered, 2500, "This provider has no resumable uploads.")

    def _answer(self, result: Json, script: Script, request: Request | None) -> Response:
        if script.error is not None:
            answer = Rejection(script.error, subcode=script.subcode).answer(script.status)
        elif script.html:
            answer = Response(script.status or 502, _HTML, "text/html")
        elif script.status:
            named = {"code": script.named} if script.named else {}
            answer = Response.of({"error": script.says or SIMULATED, **named}, script.status)
        else:
            answer = Response.of(result)
        answer.delay = self.latency + script.delay
        answer.retry_after = script.retry_after
        answer.reset = script.reset
        if script is not UNSCRIPTED and (script.early or script.call or script.hang):
            answer.first = partial(self._interlude, script, request, self.releases)
        return answer

    async def _interlude(self, script: Script, request: Request | None, releases: int) -> None:
        if script.early and request:
            await self.sender.until_answered(request.message_id)
        if script.call and request:
            await asyncio.to_thread(script.call, request)
        while script.hang and self.releases == releases:
            await asyncio.sleep(TICK)


def _has_token(call: Call, number: BusinessNumber) -> bool:
    provider = PROVIDERS[number.provider]
    return call.headers.get(provider.token_header.lower()) == provider.token_prefix + number.token


def _decode(body: bytes) -> Json:
    try:
        return values.mapping(json.loads(body))
    except (ValueError, RecursionError):
        raise Rejection(100, "The body is not JSON.") from None
