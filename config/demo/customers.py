"""What the shop's customers do of their own accord: join, claim an offer, click and buy."""

import struct
import zlib
from collections.abc import Iterable
from decimal import Decimal
from random import Random

from campaigns.claims import claim_link
from campaigns.models import Campaign, JoinLink
from config.demo import scenario, shop
from core import clock
from deliveries.impact import clicks, conversions
from deliveries.models import Delivery
from deliveries.rules.outcomes import Outcome
from whatsapp.sandbox import Sandbox


def join(sandbox: Sandbox, link: JoinLink, members: Iterable[int]) -> None:
    """Most scan the code. Every third saw an ad, with the word as its message."""
    for n in members:
        name = f"{shop.FIRST_NAMES[n % len(shop.FIRST_NAMES)]} Joiner"
        ad = None if n % 3 else scenario.AD
        sandbox.person(scenario.member(n)).tap_link(link.url, name=name, referral=ad)


def claim(sandbox: Sandbox, campaign: Campaign) -> None:
    """The shop texts the claim link to those whom WhatsApp withheld, and some tap it."""
    withheld = campaign.deliveries.filter(outcome=Outcome.WITHHELD).order_by("contact_id")
    for delivery in list(withheld.select_related("contact"))[::4]:
        sandbox.person(delivery.contact.value("phone")).tap_link(claim_link(campaign))


def buy(campaign: Campaign, random: Random, *, recovered: bool) -> None:
    """Some who read it click, and some of those buy. A few buy without having seen it."""
    if not campaign.link_url:
        return
    deliveries = campaign.deliveries.exclude(contact__phone=scenario.ASHA)
    deliveries = deliveries.exclude(recovered_by="") if recovered else deliveries
    for delivery in deliveries.select_related("contact").order_by("contact_id"):
        clicked = delivery.read_at and random.random() < 0.16
        if clicked:
            clicks.record(delivery, clock.now())
        if random.random() < (0.3 if clicked else 0.008):
            _order(delivery, f"order-{delivery.pk}-{int(recovered)}", random)


def buy_after_retries() -> None:
    """By count and not by chance, since a day's retries reach so few that chance may give none."""
    reached = Delivery.objects.filter(campaign__slug=scenario.TODAY.sample.slug).exclude(
        recovered_by=""
    )
    for n, delivery in enumerate(list(reached.order_by("sent_at", "pk"))[::8]):
        if delivery.clicked_at is None and delivery.contact.phone:
            clicks.record(delivery, clock.now())
            if n % 2 == 0:
                _order(delivery, f"order-{delivery.pk}-1", Random(delivery.pk))


def _order(delivery: Delivery, key: str, random: Random) -> None:
    amount = Decimal(random.randrange(6, 60) * 100 - 1)
    phone = delivery.contact.value("phone")
    conversions.record(phone, key=key, amount=amount, campaign=delivery.campaign)


def hear_from_old_tool(sandbox: Sandbox, *, again: bool = False) -> None:
    """The shop's previous tool still has a list of its own, and retries within hours."""
    for n in scenario.OLD_LIST:
        person = sandbox.person(shop.phone(n))
        if n % 9 == 0 and not again:
            person.cap(hours=20)
        if n % 18 == 0 or not again:
            person.sent_by_other_app()


def show_us(sandbox: Sandbox) -> None:
    """One customer sends a photo, and one their location."""
    sandbox.person(scenario.PHOTOGRAPHER).send_file(
        "image", "image/png", _gingham(), caption="Do you have cushions in this fabric?"
    )
    stranger = sandbox.person(scenario.STRANGER)
    stranger.send_location(15.4909, 73.8278, "Panaji", "Goa, India")
    stranger.write("Hello, do you deliver to Goa?", name="Gopal Passerby")


def _gingham(size: int = 320, check: int = 32) -> bytes:
    """A PNG of checked cloth."""
    shades = (b"\xf7\xf1\xe3", b"\x8f\xc1\xb5", b"\x1f\x7a\x6d")
    rows = (
        b"\0" + b"".join(shades[x // check % 2 + y // check % 2] for x in range(size))
        for y in range(size)
    )
    header = struct.pack(">IIBBBBB", size, size, 8, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(b"".join(rows)), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
