from collections.abc import Sequence

from django import template

from deliveries.support import lookup
from optouts.models import Review

register = template.Library()


@register.filter
def with_names(reviews: Sequence[Review]) -> list[tuple[Review, str]]:
    """For a page of `optouts`, which knows people only by their address."""
    names = lookup.names_at({review.address for review in reviews})
    return [(review, names.get(review.address, "")) for review in reviews]
