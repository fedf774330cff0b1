from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from deliveries.rules.facts import Limits, Offer, Person
from deliveries.rules.hours import QuietHours

IST = ZoneInfo("Asia/Kolkata")
NOW = datetime(2027, 1, 8, 18, 0, tzinfo=IST)
NIGHT = QuietHours(time(21), time(8))


def hours(count):
    return NOW + timedelta(hours=count)


def offer(ends=7 * 24, limits=None, **fields):
    return Offer(hours(ends), Limits(**{"quiet_hours": NIGHT, **(limits or {})}), **fields)


def person(**fields):
    return Person(**{"zone": IST, **fields})
