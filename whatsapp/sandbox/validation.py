"""Whom a send request is for, and whether Meta would take it."""

import re
from datetime import datetime

from whatsapp import phones, values
from whatsapp.payloads import CAPTION_LENGTH, TEXT_LENGTH
from whatsapp.sandbox import identities, media
from whatsapp.sandbox.errors import Rejection, require
from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.request_log import Request
from whatsapp.sandbox.samples import VARIABLE
from whatsapp.sandbox.simulation import TIME_TO_LIVE, Simulation
from whatsapp.sandbox.templates import (
    BODY_LENGTH,
    CARD_BODY_LENGTH,
    HEADER_LENGTH,
    cards_of,
    parts_of,
)
from whatsapp.values import Json

SYNC_SECONDS = 600  # Before a newly approved template works on the marketing endpoint.
CODE_LENGTH, OFFER_BODY_LENGTH, OFFER_CODE_LENGTH = 20, 600, 15
_FORBIDDEN_SPACE = re.compile(r"[\n\r\t]| {5}")
_DEGREES = re.compile(r"-?[0-9]+(\.[0-9]+)?")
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
    is_known = kind in ("text", "template", *media.KINDS)
    require(is_known, 131051, "The sandbox takes text, files and templates.")
    if kind != "template":
        require(not marketing_api, 131055, "This endpoint takes only marketing templates.")
        _check_free_form(kind, values.mapping(body.get(kind)), request.at)
        request.category = "service"
        return TIME_TO_LIVE
    sent = values.mapping(body.get("template"))
    request.template = values.text(sent.get("name"))
    request.language = values.text(values.mapping(sent.get("language")).get("code"))
    template = simulation.templates.sendable(number.account_id, request.template, request.language)
    request.category = template["category"].lower()
    _check_values(parts_of(template), sent.get("components"), request.at, BODY_LENGTH)
    if marketing_api:
        return _check_marketing_api(simulation, number, request, body, template)
    require("optimization_spec" not in template, 131061, "It has a max price.")
    barred = request.marketing and number.marketing_api_only
    require(not barred, 131063, "Marketing is switched off on the Cloud API.")
    return TIME_TO_LIVE


def _check_free_form(kind: str, content: Json, now: datetime) -> None:
    if kind == "text":
        text = values.text(content.get("body"))
        require(0 < len(text) <= TEXT_LENGTH, 100, "The text is empty or too long.")
        return
    media.check(values.text(content.get("id")), kind, now)
    caption = values.text(content.get("caption"))
    require(len(caption) <= CAPTION_LENGTH, 100, "The caption is too long.")


def _check_marketing_api(
    simulation: Simulation, number: BusinessNumber, request: Request, body: Json, template: Json
) -> float:
    require(request.marketing, 134100, "This endpoint takes only marketing templates.")
    if not number.onboarded:
        require(body.get("product_policy") != "STRICT", 134102, "Onboarding is not finished.")
        return TIME_TO_LIVE
    age = request.at.timestamp() - simulation.templates.approved_at.get(template["id"], 0)
    require(age >= SYNC_SECONDS, 134101, "The template is still syncing.")
    request.category = "marketing_lite"
    return values.integer(template.get("message_send_ttl_seconds")) or TIME_TO_LIVE


def _check_values(parts: dict[str, Json], sent: object, now: datetime, longest: int) -> None:
    """Of a template, or of one of its cards."""
    given: dict[str, list[Json]] = {}
    pressed: dict[int | None, Json] = {}
    cards: list[Json] = []
    for component in map(values.mapping, values.items(sent)):
        kind = values.text(component.get("type")).upper()
        if kind == "BUTTON":
            pressed[values.integer(component.get("index"))] = component
        elif kind == "CAROUSEL":
            cards = [values.mapping(card) for card in values.items(component.get("cards"))]
        else:
            given[kind] = [values.mapping(one) for one in values.items(component.get("parameters"))]
    for kind, parameters in given.items():
        require(kind in parts or not parameters, 132000, f"The template has no {kind.lower()}.")
    is_offer = "LIMITED_TIME_OFFER" in parts
    body = parts.get("BODY", {}).get("text", "")
    _check_text("body", body, given.get("BODY", []), OFFER_BODY_LENGTH if is_offer else longest)
    if "HEADER" in parts:
        _check_header(parts["HEADER"], given.get("HEADER", []), now)
    if parts.get("LIMITED_TIME_OFFER", {}).get("limited_time_offer", {}).get("has_expiration"):
        offer = values.first(given.get("LIMITED_TIME_OFFER")).get("limited_time_offer")
        ends = values.integer(values.mapping(offer).get("expiration_time_ms"))
        require(ends, 131008, "The offer needs expiration_time_ms.")
    longest_code = OFFER_CODE_LENGTH if is_offer else CODE_LENGTH
    _check_buttons(parts.get("BUTTONS", {}).get("buttons", []), pressed, longest_code)
    _check_cards(cards_of(parts), cards, now)


def _check_cards(approved: list[dict[str, Json]], sent: list[Json], now: datetime) -> None:
    if len(sent) != len(approved):
        raise Rejection(132012, f"{len(sent)} cards were given and {len(approved)} expected.")
    by_index = {values.integer(card.get("card_index")): card for card in sent}
    for index, parts in enumerate(approved):
        require(index in by_index, 132012, f"No card has the card_index {index}.")
        _check_values(parts, by_index[index].get("components"), now, CARD_BODY_LENGTH)


def _check_text(place: str, text: str, parameters: list[Json], longest: int) -> None:
    variables = list(dict.fromkeys(VARIABLE.findall(text)))
    if len(parameters) != len(variables):
        counts = f"{len(parameters)} values were given and {len(variables)} expected"
        raise Rejection(132000, f"{place}: {counts}.")
    named = any(not variable.isdigit() for variable in variables)
    filling = {}
    for position, parameter in enumerate(parameters, 1):
        name = values.text(parameter.get("parameter_name"))
        require(name in variables if named else not name, 100, f"{place}: wrong parameter_name.")
        require(parameter.get("type") == "text", 132012, f"{place}: a value is not text.")
        value = parameter.get("text")
        require(isinstance(value, str) and value.strip(), 100, f"{place}: a value is empty.")
        require(
            not _FORBIDDEN_SPACE.search(str(value)),
            132018,
            f"{place}: a value has a line break, a tab or more than 4 spaces in a row.",
        )
        filling[name or str(position)] = str(value)
    require(len(filling) == len(variables), 100, f"{place}: a parameter_name is repeated.")
    filled = VARIABLE.sub(lambda variable: filling.get(variable[1], ""), text)
    require(len(filled) <= longest, 132005, f"{place}: longer than {longest} characters.")


def _check_header(header: Json, parameters: list[Json], now: datetime) -> None:
    kind = header.get("format", "TEXT").lower()
    if kind == "text":
        _check_text("header", header.get("text", ""), parameters, HEADER_LENGTH)
        return
    fits = len(parameters) == 1 and parameters[0].get("type") == kind
    require(fits and values.mapping(parameters[0].get(kind)), 132012, f"header: expected {kind}.")
    content = parameters[0][kind]
    if kind == "location":
        for name, most in (("latitude", 90), ("longitude", 180)):
            degrees = str(content.get(name))
            fits = bool(_DEGREES.fullmatch(degrees)) and abs(float(degrees)) <= most
            require(fits, 100, f"header: the {name} is missing, or not on the map.")
    elif "id" in content:
        media.check(values.text(content["id"]), kind, now)
    else:
        is_link = values.text(content.get("link")).startswith(("https://", "http://"))
        require(is_link, 100, "header: needs a media id or a link.")


def _check_buttons(buttons: list[Json], pressed: dict[int | None, Json], longest_code: int) -> None:
    require(set(pressed) <= set(range(len(buttons))), 132018, "A button's index is out of range.")
    for index, button in enumerate(buttons):
        kind = button["type"].lower()
        needs_value = kind == "copy_code" or bool(VARIABLE.search(button.get("url", "")))
        if index not in pressed:
            require(not needs_value, 131008, f"Button {index} needs a value.")
            continue
        sub_type = values.text(pressed[index].get("sub_type")).lower()
        require(sub_type == kind, 132018, f"Button {index} is of type {kind}.")
        require(needs_value or kind != "url", 132018, f"Button {index} takes no value.")
        key = {"url": "text", "copy_code": "coupon_code", "quick_reply": "payload"}.get(kind)
        if key:
            value = values.text(values.first(pressed[index].get("parameters")).get(key))
            require(value, 131008, f"Button {index} needs its {key}.")
            require(kind != "url" or len(value.split()) == 1, 100, "A link cannot hold spaces.")
            require(kind != "copy_code" or len(value) <= longest_code, 100, "The code is too long.")
