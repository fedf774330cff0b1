from datetime import timedelta
from typing import Literal

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from config.api.access import Key, actor
from config.api.errors import or_error
from config.api.models import KeyScope
from config.api.paging import Paging, cursor, from_ticks, to_ticks
from config.api.values import (
    MOST_PEOPLE,
    Address,
    Incoming,
    Moment,
    OptInAddress,
    Past,
    Time,
    Words,
)
from contacts import entries, lookup
from core import audit, clock
from deliveries.runs import actions
from optouts import ledger
from optouts.ledger import aliases
from optouts.ledger.locking import standing_in
from optouts.models import Alias, Consent, ConsentEvent, EntryKind, OptInScope, Source

# A change is stamped before it commits, by a host whose clock may be behind. Each poll reads
# this far back again, so such a change is sent twice and never missed.
OVERLAP = timedelta(minutes=5)

router = Router(tags=["Consent"])
reading = Key(KeyScope.READ, KeyScope.OPTOUTS)


class NewOptOut(Incoming):
    phone: Address
    scope: Literal["all", "marketing"] = "all"
    wording: str = Field("", max_length=4096, description="What they said, or where.")
    at: Moment | None = Field(None, description="When they asked. The default is now.")


class NewOptIn(Incoming):
    phone: OptInAddress
    source: Words = Field(description="Where they agreed.", examples=["account settings page"])
    wording: Words = Field(description="What they agreed to.", examples=["Send me offers"])
    at: Past = Field(description="When. It lifts only opt-outs of ours from before this time.")
    scope: Literal["all", "updates"] = Field(
        "all", description="With `updates`, an opt-out still holds for marketing."
    )


class Phones(Incoming):
    phones: list[Address] = Field(max_length=MOST_PEOPLE)


class Standing(BaseModel):
    phone: str
    consent: Literal["opted_in", "opted_out", "none"]
    updates_opt_in: bool = Field(description="They get utility campaigns, and no marketing.")
    opted_out: bool
    scope: Literal["all", "marketing"] | None
    stopped_in_whatsapp: bool = Field(description="Meta's own opt-out, which no opt-in lifts.")


class Recorded(Standing):
    changed: bool


class RecordedOptOut(Recorded):
    matches_contact: bool = Field(description="If false, the opt-out is kept all the same.")
    warning: str | None = Field(description="For whoever typed a number that matches no contact.")


class Standings(BaseModel):
    items: list[Standing]


class OptOut(Standing):
    source: str | None
    opted_out_at: Time | None
    changed_at: Time


class OptOuts(BaseModel):
    items: list[OptOut]
    next_cursor: str | None
    next_since: Time = Field(description="After the last page, the next `changed_since` to use.")


class OptOutQuery(Paging):
    changed_since: Moment | None = None


@router.post("/optouts", auth=Key(KeyScope.OPTOUTS), response=or_error({200: RecordedOptOut}))
def add_opt_out(request: HttpRequest, body: NewOptOut) -> RecordedOptOut:
    """The person need not be a contact. What was waiting for them is dropped."""
    changed = ledger.opt_out(
        body.phone,
        scope=body.scope,
        source=Source.API,
        at=body.at,
        wording=body.wording,
        actor=actor(request),
    )
    if changed:
        audit.log(actor(request), Consent, "Recorded an opt-out")
        actions.catch_up()
    warning = lookup.unmatched_warning(body.phone)
    return RecordedOptOut(
        **dict(_recorded(body.phone, changed)), matches_contact=not warning, warning=warning or None
    )


@router.get("/optouts", auth=reading, response=or_error({200: OptOuts}))
def list_opt_outs(request: HttpRequest, query: Query[OptOutQuery]) -> OptOuts:
    """Everyone who is opted out; or, with `changed_since`, every change since, lifts included."""
    since = query.changed_since
    began, ticks, pk = query.place(to_ticks(clock.now()), to_ticks(since) if since else 0, 0)
    people = _ever_opted_out() if since else Consent.objects.opted_out()
    after = Q(changed_at__gt=from_ticks(ticks)) | Q(changed_at=from_ticks(ticks), pk__gt=pk)
    rows, more = query.take(people.filter(after).exclude(address="").order_by("changed_at", "pk"))
    items = [_opt_out(row) for row in rows]
    return OptOuts(
        items=items,
        next_cursor=cursor(began, to_ticks(items[-1].changed_at), rows[-1].pk) if more else None,
        next_since=from_ticks(began) - OVERLAP,
    )


@router.post("/optouts/check", auth=reading, response=or_error({200: Standings}))
def check_opt_outs(request: HttpRequest, body: Phones) -> Standings:
    """Where each person stands, in the order asked. This changes nothing."""
    found = ledger.standings(body.phones)
    return Standings(items=[_standing(phone, found[phone]) for phone in body.phones])


@router.post("/optins", auth=Key(KeyScope.OPTINS), response=or_error({200: Recorded}))
def add_opt_in(request: HttpRequest, body: NewOptIn) -> Recorded:
    """The person has agreed anew. Read `opted_out` in the answer: a later opt-out still holds."""
    with entries.watching(aliases.resolve([body.phone]).values()):
        changed = ledger.start(
            body.phone,
            source=Source.API,
            origin=body.source,
            wording=body.wording,
            at=body.at,
            actor=actor(request),
            scope=OptInScope(body.scope),
        )
    if changed:
        audit.log(actor(request), Consent, "Recorded a new opt-in")
    return _recorded(body.phone, changed)


def _ever_opted_out() -> QuerySet[Consent]:
    """Under any of their addresses. Others are left out, or an import would flood the feed."""
    kinds = [EntryKind.OPT_OUT, EntryKind.META_STOP]
    stops = ConsentEvent.objects.filter(kind__in=kinds).values("key")
    persons = Alias.objects.filter(key__in=stops).values("person")
    aliases = [Alias.objects.filter(person__in=keys).values("key") for keys in (stops, persons)]
    return Consent.objects.filter(key__in=stops.union(persons, *aliases, all=True), is_alias=False)


def _standing(phone: str, standing: ledger.Standing) -> Standing:
    return Standing.model_validate(
        {
            "phone": phone,
            "consent": standing.label,
            "updates_opt_in": standing.updates_only,
            "opted_out": standing.scope is not None,
            "scope": standing.scope and standing.scope.value,
            "stopped_in_whatsapp": standing.meta,
        }
    )


def _recorded(phone: str, changed: bool) -> Recorded:
    return Recorded(**dict(_standing(phone, ledger.standing(phone))), changed=changed)


def _opt_out(row: Consent) -> OptOut:
    assert row.changed_at
    standing = _standing(row.address, standing_in(row))
    return OptOut(
        **dict(standing),
        source=row.source or None,
        opted_out_at=row.stopped_at,
        changed_at=row.changed_at,
    )
