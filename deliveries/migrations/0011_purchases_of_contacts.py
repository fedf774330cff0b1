from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django.db import migrations
from django.db.models import Count, Max, Sum

from core.bulk import chunks, update_rows

MOST_SPENT = Decimal(10**12 - 1)


def merged_into(apps: Any) -> Iterator[tuple[int, int]]:
    """A merge can leave a delivery, and so its sales, on the blank row. Whose are those?"""
    contacts = apps.get_model("contacts", "Contact")._base_manager
    moves = apps.get_model("deliveries", "Move").objects.filter(done=True).order_by("at", "pk")
    for move in moves.exclude(merged=None):
        last = move
        while later := moves.filter(old=last.new, at__gt=last.at).first():
            last = later
        if heir := contacts.filter(phone=last.new).first():
            yield move.merged_id, heir.pk


def sum_up(apps: Any, schema_editor: Any) -> None:
    Contact = apps.get_model("contacts", "Contact")
    sales = apps.get_model("deliveries", "Conversion").objects.values_list("delivery__contact")
    heirs, totals = dict(merged_into(apps)), dict[int, tuple[Any, ...]]()
    for pk, count, spent, at in sales.annotate(Count("pk"), Sum("amount"), Max("at")):
        owner = heirs.get(pk, pk)
        had = totals.get(owner, (0, 0, at))
        totals[owner] = (had[0] + count, min(had[1] + spent, MOST_SPENT), max(had[2], at))
    for some in chunks(totals, 5000):
        present = list(Contact._base_manager.filter(pk__in=some, erased_at=None).only("pk"))
        for contact in present:
            contact.purchases, contact.spent, contact.last_purchase_at = totals[contact.pk]
        update_rows(present, ["purchases", "spent", "last_purchase_at"])


class Migration(migrations.Migration):
    dependencies = [("contacts", "0008_purchases"), ("deliveries", "0010_triggers")]

    operations = [migrations.RunPython(sum_up, migrations.RunPython.noop)]
