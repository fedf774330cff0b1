"""The kinds of value that several routes share."""

from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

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

from contacts import lookup
from core import clock
from core.refusals import Refusal
from core.times import parse_time
from optouts.ledger.rules import CLOCK_SKEW

MOST_PEOPLE = 1000


class Incoming(BaseModel):
    """A misspelt key or a value of the wrong type is refused, never guessed at."""

    model_config = ConfigDict(extra="forbid", strict=True)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


def _moment(text: object, *, end_of_day: bool = False) -> datetime:
    if not isinstance(text, str):
        raise ValueError("Give an ISO 8601 time, as 2027-01-08T18:00:00+05:30.")
    try:
        return parse_time(text, end_of_day=end_of_day)
    except Refusal as refusal:
        hint = " In a query, write + as %2B." if " " in text else ""
        raise ValueError(f"{refusal}{hint}") from None


def _not_in_the_future(moment: datetime) -> datetime:
    if moment > clock.now() + CLOCK_SKEW:
        raise ValueError("This time is still to come.")
    return moment


def _address(text: str, *, infer_country: bool = True) -> str:
    try:
        return lookup.read_number(text, infer_country=infer_country)
    except Refusal as refusal:
        raise ValueError(str(refusal)) from None


def _plain(amount: Decimal) -> str:
    return f"{amount.normalize():f}"


Moment = Annotated[datetime, BeforeValidator(_moment)]
End = Annotated[
    datetime,
    BeforeValidator(partial(_moment, end_of_day=True)),
    Field(description="A date alone means the end of that day."),
]
Past = Annotated[Moment, AfterValidator(_not_in_the_future)]
_TypedAddress = Annotated[
    str,
    Field(
        max_length=140,
        examples=["+919000000001"],
        description="A phone in any usual form, or a business-scoped user id.",
    ),
]
Address = Annotated[_TypedAddress, AfterValidator(_address)]
OptInAddress = Annotated[_TypedAddress, AfterValidator(partial(_address, infer_country=False))]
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
