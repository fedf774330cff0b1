"""Whom a send request is for, and whether Meta would take it."""

import re

from whatsapp import phones, values
from whatsapp.payloads import TEXT_LENGTH
from whatsapp.sandbox import identities, template_checks
from whatsapp.sandbox.errors import require
from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.request_log import Request
from whatsapp.sandbox.simulation import TIME_TO_LIVE, Simulation
from whatsapp.values import Json

SYNC_SECONDS = 600  # Before a newly approved template works on the marketing endpoint.
_PHONE = re.compile(r"\+[1-9][0-9]{6,14}")


def recipient(body: Json) -> str:
    if "to" not in body:
        phone = identities.phone_of(values.text(body.get("recipient")))
        require(phone, 131009, "There is no `to`, and `recipient` is not a known user id.")
        return phone
    # Meta would put the sender's country code in front, and perhaps reach a stranger.
    to = values.text(body["to"])
    require(_PHONE.fullmatch(to), 131009, "`to` must be a phone number with its +.")
    return phones.from_wa_id(to[1:])


def check(simulation: Simulation, number: BusinessNumber, request: Request, body: Json) -> float:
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
    template = simulation.templates.sendable(number.account_id, request.template, request.language)
    request.category = template["category"].lower()
    template_checks.check_values(template, sent.get("components"), request.at)
    if marketing_api:
        return _check_marketing_api(simulation, number, request, body, template)
    require("optimization_spec" not in template, 131061, "It has a max price.")
    barred = request.marketing and number.marketing_api_only
    require(not barred, 131063, "Marketing is switched off on the Cloud API.")
    return TIME_TO_LIVE


def _check_marketing_api(
    simulation: Simulation, number: BusinessNumber, request: Request, body: Json, template: Json
) -> float:
    require(request.marketing, 134100, "This endpoint takes only marketing templates.")
    if not number.onboarded:
        require(body.get("product_policy") != "STRICT", 134102, "Onboarding is not finished.")
        return TIME_TO_LIVE
    age = request.at.timestamp() - simulation.approved_at.get(template["id"], 0)
    require(age >= SYNC_SECONDS, 134101, "The template is still syncing.")
    request.category = "marketing_lite"
    return values.integer(template.get("message_send_ttl_seconds")) or TIME_TO_LIVE
