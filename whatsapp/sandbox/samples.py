"""The templates that every sandbox account starts with."""

import re

from whatsapp.values import Json

VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def template(
    name: str, body: str, *others: Json, language: str = "en_US", **fields: object
) -> Json:
    """A template as Meta lists it. `others` are its components beside the body."""
    named = any(not variable.isdigit() for variable in VARIABLE.findall(body))
    order = ["HEADER", "LIMITED_TIME_OFFER", "BODY", "FOOTER", "BUTTONS", "CAROUSEL"]
    components = [{"type": "BODY", "text": body}, *others]
    return {
        "name": name,
        "language": language,
        "category": "MARKETING",
        "status": "APPROVED",
        "parameter_format": "NAMED" if named else "POSITIONAL",
        "quality_score": {"score": "GREEN"},
        "components": sorted(components, key=lambda component: order.index(component["type"])),
        **fields,
    }


def header(kind: str, text: str = "") -> Json:
    return {"type": "HEADER", "format": kind} | ({"text": text} if text else {})


def buttons(*each: Json) -> Json:
    return {"type": "BUTTONS", "buttons": list(each)}


def quick_reply(label: str) -> Json:
    return {"type": "QUICK_REPLY", "text": label}


def link(label: str, url: str) -> Json:
    return {"type": "URL", "text": label, "url": url}


def carousel(*cards: list[Json]) -> Json:
    return {"type": "CAROUSEL", "cards": [{"components": card} for card in cards]}


def card(body: str, *each: Json) -> list[Json]:
    return [header("IMAGE"), {"type": "BODY", "text": body}, buttons(*each)]


def samples() -> list[Json]:
    copy_code = {"type": "COPY_CODE", "text": "Copy offer code", "example": ["SAVE20"]}
    shop = link("Shop now", "https://shop.example/offers/{{1}}")
    return [
        template("hello", "Our new range is in the shop today. Come and have a look!"),
        template("weekend_sale", "Hi {{1}}, our weekend sale is on, with {{2}} off everything."),
        template(
            "winter_sale",
            "Hi {{first_name}}, our winter sale is open. Everything is 20% off this week.",
            {"type": "FOOTER", "text": "Reply STOP to opt out"},
            buttons(quick_reply("Tell me more"), quick_reply("Stop promotions")),
        ),
        template(
            "winter_sale",
            "Hola {{first_name}}, empiezan las rebajas de invierno: 20% menos toda la semana.",
            {"type": "FOOTER", "text": "Responde BAJA para no recibir más"},
            buttons(quick_reply("Quiero saber más"), quick_reply("Detener promociones")),
            language="es",
        ),
        template(
            "coupon",
            "Hi {{1}}, here is a code for your next order.",
            header("TEXT", "A gift for {{1}}"),
            buttons(shop, copy_code, quick_reply("Stop promotions")),
        ),
        template("new_arrivals", "Hi {{1}}, these have just come in.", header("IMAGE")),
        template("behind_the_scenes", "Hi {{1}}, see how we make them.", header("VIDEO")),
        template("catalogue", "Hi {{1}}, here is this season's catalogue.", header("DOCUMENT")),
        template("shop_opening", "Hi {{1}}, our new shop opens on Saturday.", header("LOCATION")),
        template(
            "lookbook",
            "Hi {{1}}, here are this week's picks.",
            carousel(
                card("Wool coats, from {{1}} this week.", shop, quick_reply("Stop promotions")),
                card("Silk scarves, from {{1}} this week.", shop, quick_reply("Stop promotions")),
            ),
        ),
        template(
            "flash_offer",
            "Hi {{1}}, take 30% off before the timer runs out.",
            {
                "type": "LIMITED_TIME_OFFER",
                "limited_time_offer": {"text": "30% off", "has_expiration": True},
            },
            buttons(copy_code, shop),
            message_send_ttl_seconds=43_200,
        ),
        template("order_update", "Hi {{1}}, order {{2}} is on its way.", category="UTILITY"),
        template(
            "login_code",
            "*{{1}}* is your verification code.",
            buttons(link("Copy code", "https://otp.example/code/{{1}}")),
            category="AUTHENTICATION",
        ),
    ]
