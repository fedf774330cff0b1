from django import template

from campaigns.models import Number
from core import clock
from deliveries.reports.outside import OutsideFigures, outside_figures

register = template.Library()


@register.simple_tag
def outside_marketing() -> OutsideFigures | None:
    """None unless a number is watched."""
    is_watched = Number.in_use.filter(watch_outside=True).exists()
    return outside_figures(clock.now()) if is_watched else None
