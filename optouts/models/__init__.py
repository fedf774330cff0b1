from optouts.models.choices import Action, Kind, Match, OptInScope, Scope, Source
from optouts.models.keywords import InstalledDefault, Review, Rule
from optouts.models.ledger import Alias, Consent, ConsentEvent, Notice, WorkspaceKey

__all__ = [
    "Action",
    "Alias",
    "Consent",
    "ConsentEvent",
    "InstalledDefault",
    "Kind",
    "Match",
    "Notice",
    "OptInScope",
    "Review",
    "Rule",
    "Scope",
    "Source",
    "WorkspaceKey",
]
