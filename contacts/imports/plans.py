"""How a file is to be imported: what each column is for, and what holds for every row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from contacts import details
from core.refusals import Refusal
from optouts import typed
from optouts.models import OptInScope
from spreadsheets.cells import letter, tidy
from spreadsheets.columns.consent_columns import QUESTIONS
from spreadsheets.columns.headers import ENGAGEMENT, FIELD_PREFIX, NAME_PARTS, Role

LABELS = {
    Role.PHONE: "Phone number",
    Role.CALLING_CODE: "Country code of the phone",
    Role.NAME: "Full name",
    Role.FIRST_NAME: "First name",
    Role.MIDDLE_NAME: "Middle name",
    Role.LAST_NAME: "Last name",
    Role.TAGS: "Tags",
    Role.LANGUAGE: "Language",
    Role.TIME_ZONE: "Time zone",
    Role.CONSENT: "Opted in? (yes, no, unsubscribed)",
    Role.MAYBE_CONSENT: "May be consent (a no counts, a yes does not)",
    Role.CONSENT_AT: "When they opted in",
    Role.CONSENT_SOURCE: "Where they opted in",
    Role.CONSENT_WORDING: "What they agreed to",
    Role.OPT_OUT: "Opted out? (yes, no)",
    Role.OPT_OUT_AT: "When they opted out",
    Role.OPT_OUT_SCOPE: "What the opt-out covers",
    Role.UPDATES: "Opted in to updates? (no marketing)",
    Role.UPDATES_AT: "When they opted in to updates",
    Role.LAST_READ: "When they last read a message",
    Role.LAST_REPLIED: "When they last replied",
    Role.LAST_CLICKED: "When they last clicked",
    Role.LAST_ACTIVE: "When they were last active",
    Role.FIELD: "A field, for messages and segments",
    Role.IGNORE: "Leave out",
}
REPEATABLE = {Role.PHONE, Role.TAGS, *QUESTIONS, Role.UPDATES, *ENGAGEMENT, Role.FIELD, Role.IGNORE}
# In a message, these already stand for something else.
RESERVED_KEYS = {"name", "phone"}


@dataclass
class Plan:
    roles: list[Role]
    region: str = ""
    tags: list[str] = field(default_factory=list)
    consent: str = ""  # Where everyone opted in, unless their row says otherwise.
    consent_wording: str = ""
    date_order: str = ""
    consent_scope: str = OptInScope.ALL.value
    as_entry: bool = False  # They may start campaigns that send on entry.

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        plan = cls(**stored)
        plan.roles = [Role(role) for role in plan.roles]
        return plan

    def columns(self, *roles: Role) -> list[int]:
        return [index for index, role in enumerate(self.roles) if role in roles]

    @property
    def gives_consent(self) -> bool:
        return bool(self.consent or self.columns(Role.CONSENT, Role.UPDATES))

    def field_keys(self, header: Sequence[str]) -> dict[int, str]:
        """The field that each column fills. Two columns never share one."""
        keys = {index: str(self.roles[index]) for index in self.columns(*NAME_PARTS)}
        for index in self.columns(Role.FIELD, Role.MAYBE_CONSENT):
            name = tidy(header[index])
            if name.startswith(FIELD_PREFIX) and (exact := name.removeprefix(FIELD_PREFIX)):
                key, taken = exact[:255], set(keys.values())
            else:
                key = details.field_key(name) or f"column_{letter(index).lower()}"
                taken = RESERVED_KEYS.union(keys.values())
            spellings = [key, *(f"{key}_{number}" for number in range(2, len(taken) + 2))]
            keys[index] = next(spelling for spelling in spellings if spelling not in taken)
        return keys

    def check(self) -> None:
        """Tidy what was typed, and refuse a plan that cannot be carried out."""
        self.region = typed.region(tidy(self.region))
        self.tags = list(details.clean_tags(self.tags))
        opt_in = details.OptIn(tidy(self.consent), tidy(self.consent_wording))
        self.consent, self.consent_wording = opt_in.origin, opt_in.wording
        if Role.PHONE not in self.roles:
            raise Refusal("Choose the column that has the phone numbers.")
        for role, uses in Counter(self.roles).items():
            if uses > 1 and role not in REPEATABLE:
                raise Refusal(f"Only one column can be “{LABELS[role]}”.")
        if self.consent_wording and not self.gives_consent:
            raise Refusal("With the wording, also say where these people opted in (--consent).")
        if self.consent_scope == OptInScope.UPDATES and not self.gives_consent:
            raise Refusal("With updates only, also say where these people opted in (--consent).")
