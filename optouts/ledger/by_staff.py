"""What staff do to one person's consent, from a page or the command line."""

from django.db import transaction

from core import audit
from core.refusals import Refusal
from optouts import ledger
from optouts.keyring import digest
from optouts.models import Consent, Scope, Source


@transaction.atomic
def opt_out(address: str, scope: str, actor: audit.Actor, note: str = "") -> bool:
    changed = ledger.opt_out(
        address, scope=scope, source=Source.STAFF, wording=note, actor=str(actor)
    )
    _log(actor, address, f"Added an opt-out: {Scope(scope).label.lower()}.")
    return changed


@transaction.atomic
def lift(address: str, actor: audit.Actor, *, reason: str, own: bool, meta: bool) -> None:
    if not ledger.lift(address, reason=reason, actor=str(actor), own=own, meta=meta):
        raise Refusal("There is no such opt-out to lift.")
    _log(actor, address, "Lifted an opt-out. The reason is in the consent ledger.")


def _log(actor: audit.Actor, address: str, message: str) -> None:
    audit.log(actor, Consent.objects.get(key=digest(address)), message)
