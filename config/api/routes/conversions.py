from decimal import Decimal

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field

from config.api.access import Key
from config.api.errors import or_error
from config.api.models import KeyScope
from config.api.routes.campaigns import Slug, find
from config.api.values import Address, Incoming, Money, Name, Past, Time
from deliveries.impact import conversions

router = Router(tags=["Conversions"])


class NewConversion(Incoming):
    idempotency_key: Name = Field(description="Such as your order's id.", examples=["order-1001"])
    phone: Address
    campaign: Slug | None = Field(
        None, description="A slug. The default is their newest campaign whose offer was on."
    )
    amount: Decimal = Field(Decimal(0), ge=0, lt=10**11, decimal_places=3, strict=False)
    at: Past | None = Field(None, description="The default is now.")


class Conversion(BaseModel):
    idempotency_key: str
    campaign: str
    amount: Money
    at: Time


@router.post(
    "/conversions",
    auth=Key(KeyScope.CONVERSIONS),
    response=or_error({201: Conversion, 200: Conversion}),
)
def add_conversion(request: HttpRequest, body: NewConversion) -> Status[Conversion]:
    """201 the first time and 200 for a repeat. The person gets no retry of that offer."""
    conversion, created = conversions.record(
        body.phone,
        key=body.idempotency_key,
        amount=body.amount,
        campaign=find(body.campaign) if body.campaign else None,
        at=body.at,
    )
    shown = Conversion(
        idempotency_key=conversion.key,
        campaign=conversion.campaign.slug,
        amount=conversion.amount,
        at=conversion.at,
    )
    return Status(201 if created else 200, shown)
