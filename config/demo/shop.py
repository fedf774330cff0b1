"""The made-up shop: its templates, its customers and its prices."""

import csv
import io
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from django.contrib.auth.models import User
from django.core.management import call_command

from campaigns.models import Number, Policy, Price, TestRecipient
from campaigns.numbers import connections
from core import clock
from whatsapp.sandbox import Sandbox
from whatsapp.sandbox.samples import buttons, header, quick_reply

NAME = "Marigold Home (simulated)"
FIRST_NAMES = [
    *("Asha", "Ravi", "Meera", "Kabir", "Priya", "Arjun", "Nisha", "Dev", "Zoya", "Vikram"),
    *("Tara", "Imran", "Leela", "Rohan", "Anika", "Farid", "Kavya", "Sameer", "Ila", "Nikhil"),
    *("Sana", "Jai", "Divya", "Omar", "Pooja", "Tenzin", "Rhea", "Manoj", "Isha", "Yusuf"),
    *("Neha", "Kiran", "Lata", "Aman", "Gita", "Suresh", "Maya", "Harpreet", "Uma", "Joseph"),
]
SURNAMES = [
    *("Sample", "Example", "Madeup", "Pretend", "Fictional", "Specimen", "Imaginary", "Invented"),
    *("Notreal", "Storybook", "Standin", "Mockup", "Figment", "Demo", "Placeholder", "Makebelieve"),
]
CITIES = ["Pune", "Mumbai", "Bengaluru", "Delhi", "Jaipur", "Kochi", "Kolkata"]
CUSTOMERS, NEWCOMERS = 500, 120
# Where Meta's limit is the same, where it is off, and where marketing is paused.
ABROAD = {"+9715000000": 24, "+628120000000": 24, "+4420794600": 8, "+120255501": 4}
# Made up, like the rest.
PRICES = {"IN": "0.80", "AE": "3.50", "ID": "3.00", "GB": "4.00"}

FOOTER = {"type": "FOOTER", "text": "Reply STOP to opt out"}
STOP = quick_reply("Stop promotions")
# Each template's body, then any other parts.
OFFERS: dict[str, tuple[Any, ...]] = {
    "new_collection": (
        "Hi {{first_name}}, our {{collection}} collection has just come in. See it at {{link}}"
        " before the best of it goes.",
        header("TEXT", "New at Marigold Home"),
    ),
    "big_sale": (
        "Hi {{first_name}}, everything is *{{discount}} off* for the next few days. Shop at"
        " {{link}} while stocks last.",
        header("TEXT", "Our sale is on"),
    ),
    "free_delivery": (
        "Hi {{first_name}}, delivery is on us all week at {{link}} with no minimum.",
    ),
    "welcome": (
        "Hi {{first_name}}, welcome to the Marigold club! Take 10% off your first order at"
        " {{link}} this week.",
    ),
    "cart_reminder": (
        "Hi {{first_name}}, the {{item}} is still in your cart. Pick it up at {{link}} when you"
        " are ready.",
    ),
    "ask_a_stylist": (
        "Hi {{first_name}}, which room are you planning next? Tell us, and a stylist will send"
        " you three ideas.",
    ),
}
NOTICES = {
    "order_update": "Hi {{first_name}}, your order {{order}} is on its way.",
    "we_tried_to_reach_you": (
        "Hi {{first_name}}, we have an answer to your question about {{topic}}. Reply here to"
        " carry on."
    ),
}


def phone(n: int) -> str:
    return f"+9190000{n:05}"


def open_up(sandbox: Sandbox, admin: User, home: Path) -> Number:
    manager = sandbox.manager()
    manager.templates.clear()
    for name, (body, *more) in OFFERS.items():
        manager.add_template(name, body, *more, FOOTER, buttons(quick_reply("Tell me more"), STOP))
    for name, body in NOTICES.items():
        manager.add_template(name, body, category="UTILITY")

    policy = Policy.load()
    policy.currency = "INR"
    policy.save()
    for country, amount in PRICES.items():
        Price.objects.create(country=country, category="MARKETING", amount=Decimal(amount))
        Price.objects.create(country=country, category="UTILITY", amount=Decimal(amount) / 5)
    TestRecipient.objects.create(phone=phone(99999), name="Tess Tester")
    _import(home / "customers.csv")

    ours = sandbox.number
    return connections.connect(
        admin,
        phone_number_id=ours.phone_number_id,
        account_id=ours.account_id,
        api_url=sandbox.api_url,
        watch_outside=True,
        token=ours.token,
        webhook_secret=ours.webhook_secret,
        verify_token=ours.verify_token,
    )


def _import(path: Path) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["phone", "name", "city", "tags", "consent", "consent_at"])
        table.writerows(_people())
    wording = "Send me offers and order updates from Marigold Home on WhatsApp."
    consent = ["--consent", "checkout form", "--consent-wording", wording]
    call_command("contacts", "import", str(path), *consent, stdout=io.StringIO())


def _people() -> Iterator[list[str]]:
    random, now = Random(1), clock.now()
    names = [f"{first} {last}" for last, first in product(SURNAMES, FIRST_NAMES)]
    local = [phone(n) for n in range(1, CUSTOMERS + NEWCOMERS + 1)]
    abroad = [f"{start}{n:02}" for start, count in ABROAD.items() for n in range(count)]
    for n, number in enumerate([*local, *abroad]):
        tags = ["new sign-ups"] if CUSTOMERS <= n < len(local) else ["customers"]
        if tags == ["customers"]:
            tags += [tag for tag, every in (("newsletter", 2), ("vip", 4)) if n % every == 0]
        agreed = n % 90 != 89
        agreed_at = now - timedelta(minutes=random.randrange(3_000, 500_000))
        yield [
            number,
            names[n % len(names)],
            random.choice(CITIES) if n < len(local) else "",
            ", ".join(tags),
            "yes" if agreed else "no",
            agreed_at.isoformat(timespec="seconds") if agreed else "",
        ]
