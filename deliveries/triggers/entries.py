"""Acts on the entries into an audience that `contacts.entries` has noted."""

from collections import defaultdict
from datetime import datetime

from django.db import transaction

from campaigns.models import Campaign, Entry
from core.prepared import Prepared
from deliveries.sending import people
from deliveries.triggers import cancelling, starting

CHUNK = 500
_entries = Prepared(Entry.objects.all)


def enrol_entered(now: datetime) -> bool:
    """True if there were any."""
    if not _entries.exists():
        return False
    with transaction.atomic():
        waiting = Entry.objects.order_by("pk")[:CHUNK]
        contacts = people.locked(waiting.values_list("contact", flat=True))
        # Read behind the locks, as another worker may have had the same ones.
        entries = list(Entry.objects.filter(contact__in=contacts).order_by("at"))
        triggers = defaultdict(list)
        for entry in entries:
            if contacts[entry.contact_id].phone:
                triggers[entry.campaign_id].append(starting.Trigger(entry.contact_id, entry.at))
        live = Campaign.objects.filter(pk__in=triggers).exclude(state=Campaign.State.CANCELLED)
        for campaign in live.select_related("template"):
            theirs = triggers[campaign.pk]
            starting.start(campaign, theirs, now)
            cancelling.apply([campaign], contacts.values(), since=theirs[0].at)
        Entry.objects.filter(pk__in=[entry.pk for entry in entries]).delete()
    return True
