"""A person changes their number or their user id."""

from datetime import datetime

from deliveries.models import Move
from optouts import aliases, ledger
from optouts.models import Source
from whatsapp import phones

WORDING = "Carried over when they changed their number."


def record(old: str, new: str, at: datetime) -> None:
    if phones.is_user_id(new):
        aliases.link([(new, old)])
    elif phones.is_user_id(old):
        aliases.link([(old, new)])
    else:
        # The old number will go to someone else, so the two stay apart and only a "no" moves over.
        Move.objects.get_or_create(old=old, new=new, at=at)
        carry_over(old, at)


def carry_over(address: str, stopped_at: datetime) -> None:
    """Pass this number's opt-out on to any that its owner has moved to since."""
    for move in Move.objects.filter(old=address, at__gte=stopped_at):
        standing, changed = ledger.standing(address), False
        if standing.own:
            changed |= ledger.opt_out(
                move.new, scope=standing.own, source=Source.META, at=move.at, wording=WORDING
            )
        if standing.meta:
            changed |= ledger.meta_preference(move.new, stopped=True, at=move.at, wording=WORDING)
        if changed:
            carry_over(move.new, move.at)
