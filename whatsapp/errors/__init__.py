"""What each of Meta's error codes means, whether it came in a response or by webhook."""

from whatsapp.errors.table import DROPPED_AFTER_HOLD, LEGACY_LIMIT_CODES, NO_CODE, TABLE, UNLISTED
from whatsapp.meanings import Action, Meaning, Owner
from whatsapp.providers import PROVIDERS

__all__ = ["TABLE", "Action", "Meaning", "Owner", "explain"]

_BY_CODE = {code: meaning for codes, meaning in TABLE for code in codes}
_DEFERRED = dict(item for each in PROVIDERS.values() for item in each.deferred_errors.items())


def explain(
    code: int | None, *, legacy: bool = False, after_hold: bool = False, deferred: bool = False
) -> Meaning:
    """`legacy` is the number's setting; `after_hold` is for a message held for pacing, and
    `deferred` for a refusal that said when to try again.
    """
    if legacy and code in LEGACY_LIMIT_CODES:
        return _BY_CODE[131049]
    if after_hold and code == 135000:
        return DROPPED_AFTER_HOLD
    if deferred and code in _DEFERRED:
        return _DEFERRED[code]
    return NO_CODE if code is None else _BY_CODE.get(code, UNLISTED)
