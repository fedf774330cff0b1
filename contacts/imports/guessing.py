"""What each column is probably for, from its name and its first values."""

import re
from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings

from contacts import entries
from contacts.engagement import Tier
from contacts.imports.plans import REPEATABLE, Plan
from optouts.models import OptInScope
from spreadsheets import BadFile, Row
from spreadsheets.columns import (
    answers,
    consent_columns,
    engagement_columns,
    headers,
    phone_columns,
    updates_columns,
)
from spreadsheets.columns import vocabulary as known
from spreadsheets.columns.consent_columns import ConsentColumns, Note
from spreadsheets.columns.headers import NAME_PARTS, Role

# What the download of rejected rows adds, so that it can be corrected and imported as it is.
PROBLEM_COLUMNS = ["import_row", "import_problem"]

Columns = list[list[str]]


def roles(header: Sequence[str], sample: Sequence[Row], phones: Sequence[int]) -> list[Role]:
    values = [[row.cells[i] for row in sample if row.cells[i]] for i in range(len(header))]
    guess = consent_columns.guess(header, sample)
    for index, name in enumerate(header):
        is_tier = name == "engagement" and set(values[index]) <= set(Tier.values)
        if is_tier or name in PROBLEM_COLUMNS:
            guess[index] = Role.IGNORE
        elif guess[index] in (Role.FIELD, Role.MAYBE_CONSENT):
            guess[index] = (
                updates_columns.role(name, values[index])
                or engagement_columns.role(name, values[index], header)
                or guess[index]
            )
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
    with suppress(BadFile):
        return roles(
            header,
            sample,
            phone_columns.find(header, sample, region=settings.DEFAULT_REGION).phones,
        )
    return roles(header, sample, [])


def doubt(plan: Plan, header: Sequence[str], sample: Sequence[Row]) -> str:
    """Why no phone column was guessed, if the plan still has none."""
    try:
        if Role.PHONE not in plan.roles:
            phone_columns.find(header, sample, region=plan.region or None)
    except BadFile as error:
        return str(error)
    return ""


def columns_to_check(plan: Plan, header: Sequence[str]) -> list[Note]:
    return ConsentColumns(header, plan.roles).notes()


def cautions(plan: Plan, header: Sequence[str]) -> list[str]:
    """What someone would want to know about a plan before they rely on it."""
    notes = [note.reason for note in columns_to_check(plan, header)]
    is_asked = Role.CONSENT in plan.roles
    if not plan.gives_consent:
        notes.append(
            "No opt-in is recorded, so campaigns will skip anyone who has none yet."
            " Say where these people opted in (--consent), or add a consent column."
        )
    elif plan.consent_scope == OptInScope.UPDATES or not (plan.consent or is_asked):
        notes.append("These opt-ins cover updates only: nobody gains an opt-in to marketing.")
    elif Role.UPDATES in plan.roles and not is_asked:
        notes.append(
            "The file asks only about updates, but where these people opted in (--consent) gives"
            " everyone an opt-in to marketing, unless it covers updates only (--consent-scope)."
        )
    if plan.as_entry and (names := entries.awaiting()):
        notes.append(
            "This import sends messages, which undoing it does not stop. Whoever it brings into"
            f" their audience gets: {', '.join(f'“{name}”' for name in names)}."
        )
    return notes


def _settle_names(
    guess: list[Role], header: Sequence[str], values: Columns, sample: Sequence[Row]
) -> None:
    names = [index for index, role in enumerate(guess) if role in (Role.NAME, *NAME_PARTS)]
    # An order may be shipped to someone else, and a shop's "Name" may be the order's: #1001.
    others = [
        index
        for index in names
        if headers.mentions(header[index], known.SHIPPING)
        or (values[index] and not _are_names(values[index]))
    ]
    if len(others) < len(names):
        for index in others:
            guess[index] = Role.FIELD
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
