"""The product's time. It is Django's, unless the CLOCK setting gives another, as the demo does."""

from datetime import datetime

from django.conf import settings
from django.utils import timezone


def now() -> datetime:
    return (settings.CLOCK or timezone.now)()
