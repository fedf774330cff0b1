"""Issuing, finding, metering and revoking API keys."""

import secrets
from collections.abc import Iterable
from datetime import datetime
from hashlib import sha256

from django.db import transaction
from django.db.models import Case, F, Q, When

from config.api.models import ApiKey, KeyScope
from core import audit, clock
from core.refusals import Refusal

PER_MINUTE = 600
MOST_PER_MINUTE = 60_000


@transaction.atomic
def issue(
    actor: audit.Actor, name: str, scopes: Iterable[str] = (), per_minute: int = PER_MINUTE
) -> tuple[ApiKey, str]:
    """A new key's row, and the key itself. With no scopes given, it can only read."""
    name, wanted = name.strip(), set(scopes) or {KeyScope.READ}
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise Refusal("A key needs a name of 1 to 100 printable characters.")
    if unknown := wanted - set(KeyScope.values):
        known = ", ".join(KeyScope.values)
        raise Refusal(f"There is no scope {min(unknown)!r}. Choose from {known}.")
    if not 1 <= per_minute <= MOST_PER_MINUTE:
        raise Refusal(f"A key may make 1 to {MOST_PER_MINUTE:,} requests a minute.")
    secret = f"rp_{secrets.token_hex(24)}"
    key = ApiKey.objects.create(
        name=name,
        prefix=secret[:11],
        digest=_digest(secret),
        scopes=[scope for scope in KeyScope.values if scope in wanted],
        per_minute=per_minute,
        created_at=clock.now(),
    )
    audit.log(actor, key, f"Created, with the scopes {', '.join(key.scopes)}")
    return key, secret


@transaction.atomic
def revoke(actor: audit.Actor, key: ApiKey) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=clock.now()):
        audit.log(actor, key, "Revoked")


def find(secret: str) -> ApiKey | None:
    return ApiKey.objects.filter(digest=_digest(secret), revoked_at=None).first()


def spend(key: ApiKey, now: datetime) -> bool:
    """Count one request, unless this minute's are used up. One statement, so it cannot race."""
    minute = now.replace(second=0, microsecond=0)
    if key.minute == minute and key.requests >= key.per_minute:
        return False
    # A host whose clock is behind joins the newer minute, and does not start the count afresh.
    fresh = Q(minute=None) | Q(minute__lt=minute)
    allowed = ApiKey.objects.filter(fresh | Q(requests__lt=F("per_minute")), pk=key.pk)
    return bool(
        allowed.update(
            requests=Case(When(fresh, then=1), default=F("requests") + 1),
            minute=Case(When(fresh, then=minute), default=F("minute")),
        )
    )


def _digest(secret: str) -> str:
    # A key is long and random, so a slow or salted hash would add nothing.
    return sha256(secret.encode(errors="replace")).hexdigest()
