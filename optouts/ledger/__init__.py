"""Who agreed and who said no: an append-only record, kept by address."""

from optouts.ledger.events import (
    LONGEST_TEXT,
    Entry,
    Standing,
    history,
    lift,
    meta_preference,
    opt_in,
    opt_out,
    recall,
    record,
    standing,
    standings,
    start,
)

__all__ = [
    "LONGEST_TEXT",
    "Entry",
    "Standing",
    "history",
    "lift",
    "meta_preference",
    "opt_in",
    "opt_out",
    "recall",
    "record",
    "standing",
    "standings",
    "start",
]
