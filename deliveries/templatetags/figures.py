"""Draws a number as a link to the people whom it counts."""

from decimal import Decimal

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from core.formatting import NOTHING, number, percent
from deliveries.reports.cohorts import Figure
from deliveries.reports.totals import Rate

register = template.Library()
WHOLE_FROM = 100_000  # Larger amounts fit their tile only without the cents.


@register.filter
def link(figure: Figure, text: str = "") -> SafeString:
    text = text or number(figure.count)
    if not figure.count:
        return format_html('<span class="rp-muted">{}</span>', text)
    return format_html(
        '<a class="rp-figure" href="{}" data-count="{}">{}</a>',
        figure.cohort.url,
        figure.count,
        text,
    )


@register.filter
def count(rate: Rate) -> str:
    return number(rate.figure.count) if rate.is_tracked else NOTHING


@register.filter
def in_words(rate: Rate) -> str:
    """Like "68.5% of those reached"."""
    if rate.base:
        return f"{percent(rate.share)} {rate.of}"
    return "None" if rate.is_tracked else "No clicks tracked"


@register.filter
def amount(money: Decimal, currency: str = "") -> str:
    """One message can cost less than a cent, which must not read as nothing."""
    places = 2 if money < WHOLE_FROM else 0
    figure = "<0.01" if 0 < money < Decimal("0.01") else f"{money:,.{places}f}"
    return f"{figure} {currency}".strip()


@register.filter
def change(now: Figure, before: Figure) -> str:
    if now.count == before.count:
        return "The same as"
    return "Up from" if now.count > before.count else "Down from"
