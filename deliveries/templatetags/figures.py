"""Draws a number as a link to the people whom it counts."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from core.formatting import number, percent
from deliveries.reports.cohorts import Figure, Share

register = template.Library()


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
def rate(share: Share) -> str:
    return percent(share.part.count, share.whole.count)


@register.filter
def change(now: Figure, before: Figure) -> str:
    if now.count == before.count:
        return "The same as"
    return "Up from" if now.count > before.count else "Down from"
