from typing import Literal

from django.db import transaction
from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field

from config.api.access import Key, actor
from config.api.errors import ApiError, or_error
from config.api.models import KeyScope
from config.api.values import MOST_PEOPLE, Address, Incoming, Past, Time, Words
from contacts import details, entries, exports, limits, lookup, models
from contacts.upsert import merged, upsert
from core.refusals import Refusal
from optouts.ledger import aliases
from optouts.models import Source

router = Router(tags=["Contacts"], auth=Key(KeyScope.CONTACTS))


class OptIn(Incoming):
    source: Words = Field(description="Where they agreed.", examples=["checkout form"])
    wording: str = Field("", max_length=4096, examples=["Send me offers on WhatsApp"])
    at: Past | None = Field(None, description="Without it, the proof says “date unknown”.")
    scope: Literal["all", "updates"] = Field(
        "all", description="`updates` covers utility campaigns. It narrows no earlier opt-in."
    )


class Profile(Incoming):
    """A person, apart from their phone."""

    name: str | None = Field(None, examples=["Asha Rao"])
    fields: dict[str, str] | None = Field(None, examples=[{"city": "Pune"}])
    tags: list[str] | None = Field(None, description="Added to those they have.")
    language: str | None = Field(None, examples=["hi"])
    time_zone: str | None = Field(None, examples=["Asia/Kolkata"])
    consent: OptIn | None = Field(None, description="Their opt-in. It never lifts an opt-out.")
    consent_withdrawn: bool = Field(
        False, description="Takes back an earlier opt-in. A new one to updates may come with it."
    )

    def details_of(self, typed_phone: str) -> details.Details:
        phone = lookup.read_number(typed_phone, valid=True, infer_country=False)
        opt_in, updates = None, details.NO_UPDATES if self.consent_withdrawn else None
        if yes := self.consent:
            opt_in = details.OptIn(yes.source, yes.wording, yes.at)
            if yes.scope == "updates":
                opt_in, updates = None, details.Updates(opt_in)
        if opt_in and self.consent_withdrawn:
            raise Refusal("Consent cannot be both given and withdrawn.")
        return details.Details(
            phone=phone,
            name=details.clean_name(self.name or ""),
            fields=details.clean_fields(self.fields or {}),
            tags=details.clean_tags(self.tags or ()),
            language=details.clean_language(self.language or ""),
            time_zone=details.clean_time_zone(self.time_zone or ""),
            opt_in=opt_in,
            updates=updates,
            withdraws=self.consent_withdrawn,
        )


class Person(Profile):
    """What is left out, blank or null leaves the contact's own value alone."""

    phone: str = Field(examples=["+919000000001"])


class People(Incoming):
    contacts: list[Person] = Field(max_length=MOST_PEOPLE)
    as_entry: bool = Field(False, description="Lets them start campaigns that send on entry.")


class Contact(BaseModel):
    phone: str
    name: str
    tags: list[str]
    fields: dict[str, str]
    consent: Literal["opted_in", "opted_out", "none"]
    engagement: Literal["engaged", "cooling", "inactive", "new"]
    language: str | None
    time_zone: str | None
    consent_at: Time | None
    consent_source: str | None
    consent_wording: str | None
    opt_out_at: Time | None
    opt_out_scope: Literal["all", "marketing"] | None
    updates_opt_in: bool = Field(description="They get utility campaigns, and no marketing.")


class Rejected(BaseModel):
    index: int = Field(description="Its place in `contacts`, from 0.")
    reason: str


class Upserted(BaseModel):
    rows: int
    created: int
    updated: int
    duplicates: int
    opted_out: int = Field(description="Of those saved, how many stay opted out.")
    rejected: list[Rejected]


@router.post("/contacts", response=or_error({201: Contact, 200: Contact}))
def upsert_contact(request: HttpRequest, body: Person) -> Status[Contact]:
    """201 for a new phone, 200 for a known one."""
    try:
        person = body.details_of(body.phone)
    except Refusal as refusal:
        raise ApiError(422, str(refusal)) from None
    with transaction.atomic():
        if reason := limits.refusals([person])[0]:
            raise ApiError(422, reason)
        with entries.watching([person.phone]):
            [result] = upsert([person], source=Source.API, actor=actor(request))
    return Status(201 if result.created else 200, _shown(person.phone))


@router.post("/contacts/bulk", response=or_error({200: Upserted}))
def upsert_contacts(request: HttpRequest, body: People) -> Upserted:
    """A person with a bad value is listed under `rejected`, and the rest are saved."""
    checked, people, rejected = {}, [], []
    for index, person in enumerate(body.contacts):
        try:
            checked[index] = person.details_of(person.phone)
        except Refusal as refusal:
            rejected.append(Rejected(index=index, reason=str(refusal)))
    with transaction.atomic():
        for index, reason in zip(checked, limits.refusals([*checked.values()]), strict=True):
            if reason:
                rejected.append(Rejected(index=index, reason=reason))
            else:
                people.append(checked[index])
        distinct = merged(people)
        with entries.watching([one.phone for one in distinct] if body.as_entry else []):
            results = upsert(distinct, source=Source.API, actor=actor(request))
    created = sum(result.created for result in results)
    return Upserted(
        rows=len(body.contacts),
        created=created,
        updated=len(distinct) - created,
        duplicates=len(people) - len(distinct),
        opted_out=sum(result.opted_out for result in results),
        rejected=sorted(rejected, key=lambda one: one.index),
    )


@router.get(
    "/contacts/{phone}",
    auth=Key(KeyScope.READ, KeyScope.CONTACTS),
    response=or_error({200: Contact}),
)
def get_contact(request: HttpRequest, phone: Address) -> Contact:
    return _shown(aliases.resolve([phone])[phone])


def _shown(phone: str) -> Contact:
    header, rows = exports.table(models.Contact.objects.filter(phone=phone), "jsonl")
    if (row := next(rows, None)) is None:
        raise ApiError(404, "There is no contact with that phone.")
    return Contact.model_validate(dict(zip(header, row, strict=True)))
