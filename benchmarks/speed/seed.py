"""A thousand people who are really imported and sent to, and who answer in the usual shares."""

from datetime import timedelta
from decimal import Decimal
from random import Random

from django.conf import settings

from benchmarks.speed.bench import ACTOR, Bench, measure, serving, wait_until
from benchmarks.speed.copies import SEED, phone
from campaigns import editing
from campaigns.models import Campaign, Number
from core import clock
from deliveries.impact import clicks, conversions
from deliveries.models import Delivery, OutsideMessage, Reply, Webhook
from deliveries.runs import actions
from deliveries.triggers import events
from deliveries.triggers.events import Reported
from optouts.keyring import digest
from whatsapp.sandbox.population import WITHHELD

SALE, CART = "sale", "cart"
CUSTOMERS, CLUB, REGULARS, INSIDERS = "customers", "club", "regulars", "insiders"
CART_LEFT, ORDERED = "cart_abandoned", "order_placed"
# Of each thousand. The rest have the message delivered, and no more.
READS, FAILS = 600, {WITHHELD: 70, 131026: 10, 130472: 5, 131000: 5}
WRITES = {"Is it in stock?": 70, "YES": 25, "STOP": 5, "not interested": 2}
CLICKS, BUYS, LEAVES_A_CART, ORDERS = 120, 30, 100, 30
# Of each thousand messages that another app sent.
OUTSIDE_WITHHELD, SENT_AGAIN = 150, 50
IN_TAG = {CUSTOMERS: SEED, CLUB: 100, REGULARS: 19, INSIDERS: 4}


def grow(bench: Bench) -> None:
    random, phones = Random(0), [phone(n) for n in range(SEED)]
    _import(phones, random)
    random.shuffle(phones)
    readers, others = phones[:READS], phones[READS:]
    for reader in readers:
        bench.sandbox.script(reader, statuses=["sent", "delivered", "read"])
    for code, people in FAILS.items():
        for _ in range(people):
            bench.sandbox.script(others.pop(), fail=code)

    cart = start_carts()
    sale = actions.launch(bench.draft(CUSTOMERS, SALE), ACTOR)
    bench.sandbox.post_to(settings.PUBLIC_URL)

    def settle() -> None:
        wait_until(lambda: not Delivery.objects.filter(outcome__in=["queued", "accepted"]).exists())
        wait_until(lambda: not (bench.sandbox.backlog() or Webhook.objects.exists()))

    with serving():
        bench.wait_for_sends(SEED)
        shoppers = random.sample(readers + others, LEAVES_A_CART)
        events.record([Reported(f"cart-{one}", CART_LEFT, one) for one in shoppers])
        settle()
        texts = [text for text, people in WRITES.items() for _ in range(people)]
        for writer, text in zip(readers, texts, strict=False):
            bench.sandbox.person(writer).write(text)
        wait_until(lambda: Reply.objects.count() == len(texts))
        settle()
    paid = {"amount": "1499"}
    events.record([Reported(f"order-{one}", ORDERED, one, paid) for one in shoppers[:ORDERS]])
    for delivery in Delivery.objects.filter(contact__phone__in=readers[-CLICKS:]):
        clicks.record(delivery, clock.now())
    for buyer in readers[-BUYS:]:
        conversions.record(buyer, key=f"sale-{buyer}", amount=Decimal(999), campaign=sale)
    # One in ten still waits for an answer.
    answered = list(Reply.objects.values_list("pk", flat=True))[len(texts) // 10 :]
    Reply.objects.filter(pk__in=answered).update(handled_at=clock.now(), read_at=clock.now())
    if cart.deliveries.count() != LEAVES_A_CART:
        raise RuntimeError("Not every cart started a message.")
    watch_another_app(phones)


def watch_another_app(phones: list[str]) -> None:
    Number.objects.update(watch_outside=True)
    first, again = clock.now() - timedelta(days=3), clock.now() - timedelta(days=2, hours=12)
    sent = [(one, first) for one in phones[:-SENT_AGAIN]]
    sent += [(one, again) for one in phones[:SENT_AGAIN]]
    OutsideMessage.objects.bulk_create(
        OutsideMessage(
            message=digest(f"outside-{n}"),
            person=digest(one),
            marketing=True,
            sent_at=at,
            **{"withheld_at" if n < OUTSIDE_WITHHELD else "delivered_at": at},
        )
        for n, (one, at) in enumerate(sent)
    )


def start_carts() -> Campaign:
    """It is a utility message, so that our own cap on marketing holds none back."""
    draft = editing.create(
        ACTOR,
        slug=CART,
        template="order_update",
        params={"1": "{first_name|there}", "2": "{event.item|your cart}"},
        everyone=True,
        on_event=CART_LEFT,
        cancel_on=ORDERED,
    )
    return actions.launch(draft, ACTOR)


def _import(phones: list[str], random: Random) -> None:
    tagged = {tag: set(random.sample(phones, people)) for tag, people in IN_TAG.items()}
    path = settings.REPRISE_HOME / "seed.csv"
    with path.open("w") as file:
        file.write("phone,name,city,total,last_order,tags\n")
        for n, one in enumerate(phones):
            ordered = clock.now().date() - timedelta(days=random.randrange(365))
            tags = ",".join(tag for tag, people in tagged.items() if one in people)
            file.write(
                f'{one},Asha Sample{n},Pune,{random.randrange(1000)}.50,{ordered},"{tags}"\n'
            )
    measure("contacts", "import", path, "--consent", "checkout")
