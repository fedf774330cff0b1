"""Shorthand for what people do, at so many minutes ago."""

from datetime import timedelta
from itertools import count

from django.utils import timezone

from optouts import ledger
from optouts.keywords import actions
from optouts.models import Notice, Source

ASHA, RAVI, USER_ID = "+919000000001", "+919000000002", "IN.1000000000000001"
message_ids = count()


def ago(minutes):
    return timezone.now() - timedelta(minutes=minutes)


def says(address, text, minutes_ago=0, **options):
    options = {"message_id": f"wamid.{next(message_ids)}", "at": ago(minutes_ago), **options}
    return actions.apply_rules([actions.IncomingText(address, text, **options)])[0]


def agrees(address, **options):
    return ledger.opt_in(address, source=Source.IMPORT, origin="checkout", **options)


def label(address):
    return ledger.standing(address).label


def notices():
    return list(Notice.objects.order_by("pk").values_list("address", "scope"))
