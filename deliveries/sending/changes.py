from dataclasses import dataclass

from deliveries.models import Attempt
from deliveries.rules.outcomes import State
from deliveries.rules.statuses import News


@dataclass(frozen=True, slots=True)
class Change:
    """An attempt that has just had news, and what was known of it until then."""

    attempt: Attempt
    before: News
    was: State

    @property
    def is_new_failure(self) -> bool:
        # A code can mean something else once the response says that the message was held.
        news = self.attempt.news
        return bool(news.failure) and (news.failure, news.held) != (
            self.before.failure,
            self.before.held,
        )
