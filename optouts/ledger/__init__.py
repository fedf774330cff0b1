"""Who agreed and who said no: an append-only record, kept by address."""

from optouts.ledger.events import (
    LONGEST_TEXT,
    LedgerEntry,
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
from optouts.ledger.rules import Standing

__all__ = [
    "LONGEST_TEXT",
    "LedgerEntry",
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
