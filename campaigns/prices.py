"""The prices that the admin entered."""

from dataclasses import dataclass
from decimal import Decimal

from campaigns.models import Policy, Price


@dataclass(frozen=True)
class PriceList:
    currency: str
    amounts: dict[tuple[str, str], Decimal]

    def of(self, country: str, marketing: bool) -> Decimal | None:
        """One delivered message: the country's price, else that for other countries."""
        category = Price.Category.MARKETING if marketing else Price.Category.UTILITY
        return self.amounts.get((country, category), self.amounts.get(("", category)))


def price_list() -> PriceList:
    amounts = {(price.country, price.category): price.amount for price in Price.objects.all()}
    return PriceList(Policy.load().currency, amounts)
