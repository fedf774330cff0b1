"""How people respond: their tier, when they last did, and the words that they reply with."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from contacts.models import Contact, Word
from contacts.models.tiers import Tier, tier, tier_filter
from core.bulk import chunks, insert_rows, update_rows
from optouts.keywords.phrases import gist

__all__ = [
    "DATES",
    "Tier",
    "advance_dates",
    "as_word",
    "note_words",
    "restore_dates",
    "tier",
    "tier_filter",
]

# A longer reply is conversation, which a segment has no business keeping.
MOST_WORDS = 3
LONGEST = 40
DATES = ["last_read_at", "last_replied_at", "last_clicked_at", "last_engaged_at"]

# What each date "was" and is "now", as text that an import can keep.
Changes = dict[str, dict[str, str | None]]


def advance_dates(dates: Mapping[str, Mapping[str, datetime]]) -> dict[str, Changes]:
    """Move each phone's dates forward, never back. The caller holds the contacts' locks."""
    moved: dict[Contact, Changes] = {}
    for contact in Contact.objects.filter(phone__in=dates).only("phone", *DATES):
        for name, at in dates[contact.value("phone")].items():
            if (was := getattr(contact, name)) is None or was < at:
                setattr(contact, name, at)
                change = {"was": was and was.isoformat(), "now": at.isoformat()}
                moved.setdefault(contact, {})[name] = change
    update_rows(moved, DATES)
    return {contact.value("phone"): changes for contact, changes in moved.items()}


def restore_dates(contact: Contact, changes: Changes) -> None:
    """Take back what `advance_dates` did, but for a date that has moved since."""
    for name in changes.keys() & DATES:
        was, now = (changes[name][key] for key in ("was", "now"))
        if now and getattr(contact, name) == datetime.fromisoformat(now):
            setattr(contact, name, was and datetime.fromisoformat(was))
    # A read that was reported late may have come in under an imported date.
    dates = (getattr(contact, name) for name in DATES)
    contact.last_engaged_at = max(filter(None, dates), default=None)


def as_word(text: str) -> str:
    """The form in which a short reply is kept and looked up: "Yes, please!" is "yes"."""
    found = gist(text[:200])
    word = " ".join(found)
    return word if len(found) <= MOST_WORDS and len(word) <= LONGEST else ""


def note_words(replies: Iterable[tuple[int, str, datetime]]) -> None:
    """Remember each (contact id, text, time). The caller holds the contacts' locks."""
    for chunk in chunks(replies, 500):
        by_time = sorted(chunk, key=lambda reply: reply[2])
        said = {(who, word): at for who, text, at in by_time if (word := as_word(text))}
        if said:
            _keep_latest(said)


def _keep_latest(said: dict[tuple[int, str], datetime]) -> None:
    people = set(
        Contact.objects.filter(pk__in={who for who, _ in said}).values_list("pk", flat=True)
    )
    rows = [(who, word, at) for (who, word), at in said.items() if who in people]
    insert_rows(Word, ["contact", "word", "at"], rows)
    stale = []
    for row in Word.objects.filter(contact__in=people, word__in={word for _, word in said}):
        if row.at < (at := said.get((row.contact_id, row.word), row.at)):
            row.at = at
            stale.append(row)
    update_rows(stale, ["at"])
