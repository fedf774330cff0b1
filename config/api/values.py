"""The kinds of value that several routes share."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any

from django.utils import timezone
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    WithJsonSchema,
)

from optouts import typed
from optouts.common.refusals import Refusal
from optouts.standing import CLOCK_SKEW

MOST_PEOPLE = 1000


class Incoming(BaseModel):
    """A misspelt key or a value of the wrong type is refused, never guessed at."""

    model_config = ConfigDict(extra="forbid", strict=True)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


def _moment(text: object) -> datetime:
    try:
        moment = datetime.fromisoformat(text.upper() if isinstance(text, str) else "")
    except ValueError:
        raise ValueError(
            "Give an ISO 8601 time, as 2027-01-08T18:00:00+05:30. In a query, write + as %2B."
        ) from None
    if not 1970 <= moment.year <= 2200:
        raise ValueError("Give a time between the years 1970 and 2200.")
    return (moment if moment.tzinfo else timezone.make_aware(moment)).astimezone(UTC)


def _not_in_the_future(moment: datetime) -> datetime:
    if moment > timezone.now() + CLOCK_SKEW:
        raise ValueError("This time is still to come.")
    return moment


def _address(text: str) -> str:
    try:
        return typed.address(text)
    except Refusal as refusal:
        raise ValueError(str(refusal)) from None


def _plain(amount: Decimal) -> str:
    return f"{amount.normalize():f}"


Moment = Annotated[datetime, BeforeValidator(_moment)]
Past = Annotated[Moment, AfterValidator(_not_in_the_future)]
Address = Annotated[
    str,
    Field(
        max_length=140,
        examples=["+919000000001"],
        description="A phone in any usual form, or a business-scoped user id.",
    ),
    AfterValidator(_address),
]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4096)]

# Django's encoder would cut a time to milliseconds, and a float would round an amount.
Time = Annotated[
    datetime,
    PlainSerializer(lambda moment: moment.astimezone(UTC).isoformat()),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
Money = Annotated[
    Decimal, PlainSerializer(_plain), WithJsonSchema({"type": "string", "examples": ["1499.5"]})
]
