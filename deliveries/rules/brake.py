"""When a campaign's refusals are no longer about one message. It needs no particular code."""

from collections.abc import Iterable
from typing import NamedTuple

from deliveries.rules.outcomes import MAY_ARRIVE, State
from whatsapp.errors import Action, explain

ERROR_RUN = 10
# The other errors are about one person, are throttling, or pause at the first of their kind.
COUNTED = (Action.BAD_REQUEST, Action.TRY_AGAIN)


class RecentSend(NamedTuple):
    state: str
    code: int | None
    # Second tries fall due together, so a few unlucky people would look like a run.
    is_another_try: bool = False


def has_error_run(sends: Iterable[RecentSend]) -> bool:
    """Only a send that may have worked ends a run. One that says nothing either way is passed."""
    run = 0
    for send in sends:
        if send.state in MAY_ARRIVE and send.state != State.UNKNOWN:
            run = 0
        elif send.state in (State.FAILED, State.GLITCH) and not send.is_another_try:
            run += explain(send.code).action in COUNTED
        if run == ERROR_RUN:
            return True
    return False
