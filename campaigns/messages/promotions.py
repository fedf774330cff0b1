"""Spots a promotion dressed as a utility message, which Meta recategorises and may penalise."""

import re

# In the languages of the default opt-out rules.
SIGNS = re.compile(
    r"""\d\s*%\s*(?:off|de\ desc|rabatt|de\ r[ée]duction)
    | \b(?: sale | discounts? | coupons? | promo\w* | vouchers? | cashback | deals? | offers?
          | (?:buy|shop|order)\ now | limited[ -]time | free\ (?:shipping|gift|delivery)
          | don['’]?t\ miss | new\ (?:arrivals?|collection)
          | ofertas? | descuentos? | rebajas | cup[oó][nm] | descontos? | liquida[çc][ãa]o
          | diskon | obral | penawaran | soldes | r[ée]ductions? | offres?
          | rabatt\w* | angebote? | gutschein\w* | chh?oot )\b
    | छूट | ऑफ़?र | कूपन | خصم | تخفيض | عروض | كوبون""",
    re.IGNORECASE | re.VERBOSE,
)


def promotion_warning(text: str) -> str:
    """What to tell the author of a utility template with this text. Empty if it reads plainly."""
    sign = SIGNS.search(text)
    if sign is None:
        return ""
    return (
        f"This is a utility template, but it reads like a promotion (“{sign[0]}”). Utility is only"
        " for news of something that the person asked for, such as an order. Meta recategorises"
        " promotions and may restrict the account, so use a marketing template."
    )
