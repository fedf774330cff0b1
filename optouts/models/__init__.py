from optouts.models.choices import EntryKind, Intent, Match, OptInScope, Scope, Source
from optouts.models.keywords import InstalledDefault, Review, Rule
from optouts.models.ledger import Alias, Consent, ConsentEvent, Notice, WorkspaceKey

__all__ = [
    "Alias",
    "Consent",
    "ConsentEvent",
    "EntryKind",
    "InstalledDefault",
    "Intent",
    "Match",
    "Notice",
    "OptInScope",
    "Review",
    "Rule",
    "Scope",
    "Source",
    "WorkspaceKey",
]
