"""How people respond: their tier, and the words that they reply with."""

from collections.abc import Iterable
from datetime import datetime

from contacts.models import Contact, Word
from contacts.models.tiers import Tier, tier, tier_filter
from core.bulk import chunks, insert_rows, update_rows
from optouts.keywords.phrases import gist

__all__ = ["Tier", "as_word", "note_words", "tier", "tier_filter"]

# A longer reply is conversation, which a segment has no business keeping.
MOST_WORDS = 3
LONGEST = 40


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
