from django.db import models


class Scope(models.TextChoices):
    ALL = "all", "All campaigns"
    MARKETING = "marketing", "Marketing only"


class OptInScope(models.TextChoices):
    ALL = "all", "All messages"
    UPDATES = "updates", "Updates only"

    @property
    def in_ledger(self) -> str:
        """There, an opt-in or a withdrawal with no scope is about all messages."""
        return "" if self is OptInScope.ALL else self.value


class Source(models.TextChoices):
    KEYWORD = "keyword", "Their message"
    BUTTON = "button", "A button in a message"
    STAFF = "staff", "Staff"
    IMPORT = "import", "Import"
    API = "api", "API"
    META = "meta", "WhatsApp's own setting"
    ERASURE = "erasure", "Erasure"


class EntryKind(models.TextChoices):
    """What an event changed. `UNDONE_BY` says which undoes which."""

    OPT_IN = "opt_in", "Opted in"
    WITHDRAW = "withdraw", "Opt-in withdrawn"
    OPT_OUT = "opt_out", "Opted out"
    START = "start", "Asked to get messages"
    RESTART = "restart", "Took back their opt-out"
    MOVED = "moved", "Left this number"
    LIFT = "lift", "Opt-out lifted by an admin"
    META_STOP = "meta_stop", "Stopped marketing in WhatsApp"
    META_RESUME = "meta_resume", "Resumed marketing in WhatsApp"
    META_LIFT = "meta_lift", "WhatsApp's stop lifted by an admin"
    VOID = "void", "Taken back: the import was undone"


# Each refusal, and the only events that can undo it.
UNDONE_BY: dict[str, tuple[EntryKind, ...]] = {
    EntryKind.WITHDRAW: (EntryKind.OPT_IN, EntryKind.START),
    EntryKind.MOVED: (EntryKind.OPT_IN, EntryKind.START),
    EntryKind.OPT_OUT: (EntryKind.START, EntryKind.RESTART, EntryKind.LIFT),
    EntryKind.META_STOP: (EntryKind.META_RESUME, EntryKind.META_LIFT),
}


class Intent(models.TextChoices):
    OPT_OUT = "opt_out", "Opt out"
    OPT_IN = "opt_in", "Opt in"
    HELP = "help", "Send help"
    REVIEW = "review", "Ask staff to review"


class Match(models.TextChoices):
    WHOLE = "whole", "The whole message"
    WORD = "word", "The whole message; inside a longer one, ask staff to review"
    ANYWHERE = "anywhere", "Anywhere in the message"
    NEAR = "near", "Words near each other, misspelt too; ask staff to review"
