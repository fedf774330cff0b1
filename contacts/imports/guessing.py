"""What each column is probably for, from its name and its first values."""

import re
from collections.abc import Sequence
from contextlib import suppress

from contacts.engagement import Tier
from contacts.imports import answers
from contacts.imports.plans import NAME_PARTS, REPEATABLE, Plan
from spreadsheets import Row, Unreadable, dates, headers, phone_columns
from spreadsheets import vocabulary as known
from spreadsheets.headers import Role

# What the download of rejected rows adds, so that it can be corrected and imported as it is.
PROBLEM_COLUMNS = ["import_row", "import_problem"]

CONSENT_DETAILS = (Role.CONSENT_AT, Role.CONSENT_WORDING, Role.OPT_OUT_AT)

Columns = list[list[str]]


def roles(header: Sequence[str], sample: Sequence[Row], phones: Sequence[int]) -> list[Role]:
    values = [[row.cells[i] for row in sample if row.cells[i]] for i in range(len(header))]
    guess = [_role(name, cells) for name, cells in zip(header, values, strict=True)]
    if (code := phone_columns.calling_code_column(header, sample)) is not None:
        guess[code] = Role.CALLING_CODE
    for index in phones:
        guess[index] = Role.PHONE
    _settle_names(guess, header, values, sample)
    for index, role in enumerate(guess):
        if role not in REPEATABLE and role in guess[:index]:
            guess[index] = Role.FIELD
    return guess


def for_review(header: Sequence[str], sample: Sequence[Row]) -> list[Role]:
    """For a page, where a doubt about the phone column is left for the person to settle."""
    with suppress(Unreadable):
        return roles(header, sample, phone_columns.find(header, sample).phones)
    return roles(header, sample, [])


def doubt(plan: Plan, header: Sequence[str], sample: Sequence[Row]) -> str:
    """Why no phone column was guessed, if the plan still has none."""
    try:
        if Role.PHONE not in plan.roles:
            phone_columns.find(header, sample)
    except Unreadable as error:
        return str(error)
    return ""


def consent_role(name: str) -> Role:
    """For a column that someone has chosen: a yes under "SMS opt-out" must not opt anyone in."""
    return Role.OPT_OUT if headers.asks_opt_out(name) else Role.CONSENT


def date_order(plan: Plan, sample: Sequence[Row]) -> str:
    columns = plan.columns(Role.CONSENT_AT, Role.OPT_OUT_AT)
    return dates.order_shown_by(row.cells[index] for row in sample for index in columns)


def cautions(plan: Plan, header: Sequence[str]) -> list[str]:
    """What someone would want to know about a plan before they rely on it."""
    notes = [
        f"{phone_columns.label(header, index)} is kept as a field, and not read as consent"
        " to WhatsApp messages. If it is that, choose it (--consent-column)."
        for index in plan.columns(Role.FIELD)
        if headers.mentions(header[index], known.OTHER_CHANNEL)
        and headers.mentions(header[index], known.CONSENT | known.OPT_OUT | {"marketing"})
    ]
    if not plan.consent and Role.CONSENT not in plan.roles:
        notes.append(
            "No opt-in is recorded, so campaigns will skip anyone who has none yet."
            " Say where these people opted in (--consent), or add a consent column."
        )
    return notes


def _role(name: str, values: list[str]) -> Role:
    role = headers.role(name)
    if name in PROBLEM_COLUMNS or (name == "engagement" and set(values) <= set(Tier.values)):
        return Role.IGNORE
    if role is Role.PHONE:  # `phone_columns` has the say on these.
        role = Role.FIELD
    if role is Role.FIELD and _lists_subscriptions(name, values):
        return Role.CONSENT
    if headers.is_one_of(name, known.BARE_OPT_OUT) and all(map(answers.is_understood, values)):
        return Role.OPT_OUT
    # The "on" of "Opted in on WhatsApp" suggests a date, but the values say otherwise.
    is_ours = name in Role.__members__.values()
    if (
        role in CONSENT_DETAILS
        and not is_ours
        and values
        and all(map(answers.is_understood, values))
    ):
        return consent_role(name)
    return role


def _lists_subscriptions(name: str, values: list[str]) -> bool:
    """A column such as "Status", whose own words are "subscribed" and "unsubscribed"."""
    return any(map(answers.speaks_for_itself, values)) and (
        not name or headers.is_one_of(name, known.STATUS) or headers.names_phone(name)
    )


def _settle_names(
    guess: list[Role], header: Sequence[str], values: Columns, sample: Sequence[Row]
) -> None:
    whole = [index for index, role in enumerate(guess) if role is Role.NAME]
    parts = [role for role in (Role.FIRST_NAME, Role.LAST_NAME) if role in guess]
    if full := [index for index in whole if headers.is_one_of(header[index], known.FULL_NAME)]:
        for index in whole:
            guess[index] = Role.NAME if index == full[0] else Role.FIELD
    elif whole and len(parts) == 1:
        # "Nombre" beside "Apellido" is a first name, and "Nom" beside "Prénom" a last name.
        part = guess.index(parts[0])
        pairs = [(row.cells[whole[0]].casefold(), row.cells[part].casefold()) for row in sample]
        holds = [piece in name for name, piece in pairs if name and piece]
        if sum(holds) * 2 < len(holds):
            guess[whole[0]] = Role.LAST_NAME if parts == [Role.FIRST_NAME] else Role.FIRST_NAME
    elif not whole and not set(NAME_PARTS) & set(guess):
        wordy = [i for i, role in enumerate(guess) if role is Role.FIELD and _are_names(values[i])]
        likely = [index for index in wordy if headers.is_one_of(header[index], known.PERSON)]
        if likely := likely or ([] if any(header) else wordy):
            guess[likely[0]] = Role.NAME


def _are_names(values: list[str]) -> bool:
    names = [v for v in values if not re.search(r"[\d@/]", v) and not answers.is_yes_or_no(v)]
    return len(names) * 2 > len(values)
