"""Kapso's own refusals, which carry a word or nothing where Meta's carry a number."""

NO_CREDIT, NOT_OUR_THREAD, UNDER_REVIEW = 402, 409, 423

_BY_NAME = {
    "marketing_preference_stopped": 131050,
    "thread_not_owner": NOT_OUR_THREAD,
    "thread_ownership_unknown": NOT_OUR_THREAD,
    "meta_business_agent_control": NOT_OUR_THREAD,
}


def code_of(status: int, name: str, words: str) -> int | None:
    """Meta's code for the same thing, or the HTTP status where Meta has none. None if unknown."""
    if name in _BY_NAME:
        return _BY_NAME[name]
    words = words.lower().replace("-", " ")
    if status == 409 and "in flight" in words:
        return 131056
    if status == 422 and ("window" in words or "24 hour" in words):
        return 131047
    return status if status in (NO_CREDIT, UNDER_REVIEW) else None
