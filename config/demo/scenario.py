"""What happens at the shop: its campaigns, a few faults, and what some customers write."""

from typing import Any, NamedTuple

from django.utils.text import slugify

from config.demo.shop import phone

# The customer whose timeline shows it all.
ASHA = phone(1)


class SampleCampaign(NamedTuple):
    name: str
    tag: str | None
    template: str
    values: dict[str, str] = {}
    options: dict[str, Any] = {}

    @property
    def slug(self) -> str:
        return slugify(self.name)


class Launch(NamedTuple):
    days_ago: int
    # The share of people at Meta's limit. It creeps up, so that the saturation page has news.
    capped: float
    sample: SampleCampaign


LINEN = SampleCampaign(
    "Linen collection",
    "customers",
    "new_collection",
    {"collection": "linen"},
    {"retry_timing": "spread"},
)
DELIVERY = SampleCampaign(
    "Free delivery week", "newsletter", "free_delivery", options={"retry": False}
)
SALE = SampleCampaign(
    "Mid-season sale", "customers", "big_sale", {"discount": "20%"}, {"holdout_percent": 15}
)
STYLIST = SampleCampaign("Ask a stylist", "vip", "ask_a_stylist")
CERAMICS = SampleCampaign(
    "Ceramics collection", "newsletter", "new_collection", {"collection": "ceramics"}
)

EARLIER = [
    Launch(35, 0.07, LINEN),
    Launch(27, 0.07, DELIVERY),
    Launch(19, 0.08, SALE),
    Launch(12, 0.1, STYLIST),
    Launch(5, 0.12, CERAMICS),
]
TODAY = Launch(
    0, 0.13, SampleCampaign("Anniversary sale", "customers", "big_sale", {"discount": "30%"})
)
ON_REQUEST = SampleCampaign(
    "Club offer", "club", "big_sale", {"discount": "25%"}, {"reply_words": ["YES"]}
)
CART_LEFT, ORDERED = "cart_abandoned", "order_placed"
WELCOME = SampleCampaign(
    "Club welcome", ON_REQUEST.tag, "welcome", options={"on_entry": True, "cancel_on": ORDERED}
)
CART = SampleCampaign(
    "Abandoned cart",
    None,
    "cart_reminder",
    {"item": "{event.item}"},
    {"everyone": True, "on_event": CART_LEFT, "delay": "1h", "cancel_on": ORDERED},
)
SCHEDULED = SampleCampaign("Rugs collection", "vip", "new_collection", {"collection": "rugs"})
# To people who had nothing today, so that our own cap does not hold up a newcomer's launch.
DRAFT = SampleCampaign("Welcome offer", "new sign-ups", "big_sale", {"discount": "15%"})

JOIN_LINK = {
    "name": "Poster at the till",
    "word": "JOIN MARIGOLD",
    "wording": "Send JOIN MARIGOLD to get our offers on WhatsApp. Reply STOP to leave.",
    "tag_name": ON_REQUEST.tag,
}
JOINERS_A_WEEK = 6
AD = {"source_id": "120200001", "headline": "Join the Marigold club"}


def member(n: int) -> str:
    return phone(60001 + n)


# Today's, by customer. Each clears, so that sending again works.
FAULTS: dict[str, dict[str, Any]] = {
    **{phone(n): {"fail": 131009, "times": 1} for n in (44, 178, 302, 366, 466)},
    **{phone(n): {"error": 130403, "times": 1} for n in (92, 240, 388)},
    **{phone(n): {"reset": True, "taken": False, "times": 1} for n in (126, 250, 474)},
}
STRANGER = phone(70001)
MESSAGES = {
    ASHA: "My sister got a message about your sale, but I didn't. Can you send it to me?",
    phone(25): "Do the 30% prices apply to the teak shelves too?",
    phone(57): "Good sale, but could you stop by our office with the cushion samples?",
    phone(64): "STOP",
}
OLD_LIST = range(80001, 80081)
PHOTOGRAPHER = phone(33)
SAVED_REPLIES = {
    "Delivery times": "Hi {first_name}, we deliver across India in 3 to 5 working days.",
    "Returns": "Hi {first_name}, you can return anything within 30 days. Shall we collect it?",
}
