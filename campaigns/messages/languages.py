"""Which of a template's languages a person gets."""

from collections.abc import Sequence


def canonical(language: str) -> str:
    """Meta writes pt_BR in sends and pt-BR in webhooks, and people's files hold either."""
    return language.strip().lower().replace("-", "_")


def choose(offered: Sequence[str], language: str, country: str = "") -> str:
    """Their exact language, else another form of it, else the default, which is offered first."""
    wanted = canonical(language)
    base = wanted.partition("_")[0]
    forms = {canonical(code): code for code in offered if canonical(code).partition("_")[0] == base}
    local = f"{base}_{country.lower()}"
    for code in (local, base) if wanted == base else (wanted, local, base):
        if code in forms:
            return forms[code]
    return next(iter(forms.values()), offered[0])
