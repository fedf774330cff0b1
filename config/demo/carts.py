"""What the shop's website reports: carts that are left, and the orders that follow some."""

from datetime import datetime, timedelta
from random import Random

from config.demo import scenario, shop
from core import clock
from deliveries.impact import clicks
from deliveries.models import Delivery
from deliveries.triggers import events
from deliveries.triggers.events import Reported

ITEMS = ["teak shelf", "linen throw", "ceramic vase", "jute rug", "brass lamp", "cane chair"]
# Not those who have a part in the scenario.
SHOPPERS = [
    phone for n in range(100, shop.CUSTOMERS) if (phone := shop.phone(n)) not in scenario.FAULTS
]


def leave(count: int, *, ago: timedelta = timedelta(minutes=65)) -> None:
    """Every fourth orders before a reminder is due, and the last is no contact of the shop's."""
    at = clock.now() - ago
    random, reported = Random(at.date().toordinal()), []
    for n, phone in enumerate([*random.sample(SHOPPERS, count - 1), scenario.STRANGER]):
        cart = f"{at:%m%d%H}{n:02}"
        values, link = {"item": random.choice(ITEMS)}, f"https://shop.example/cart/{cart}"
        reported.append(Reported(f"cart-{cart}", scenario.CART_LEFT, phone, values, link, at))
        if n % 4 == 3 and phone != scenario.STRANGER:
            reported.append(_order(cart, phone, at + ago / 4, random))
    events.record(reported)


def come_back() -> None:
    """Half of those who read a welcome or a reminder click, and some of those order."""
    theirs = Delivery.objects.filter(campaign__slug__in=[scenario.WELCOME.slug, scenario.CART.slug])
    orders = []
    for one in theirs.filter(clicked_at=None).select_related("contact").order_by("pk"):
        if one.read_at and one.contact.phone and one.contact_id % 2 == 0:
            clicks.record(one, one.read_at)
            if one.contact_id % 4 == 0:
                orders.append(_order(f"r{one.pk}", one.contact.phone, one.read_at, Random(one.pk)))
    events.record(orders)


def _order(cart: str, phone: str, at: datetime, random: Random) -> Reported:
    values = {"amount": str(random.randrange(6, 60) * 100 - 1)}
    return Reported(f"order-{cart}", scenario.ORDERED, phone, values, "", at)
