"""`{% shown campaign "everything" %}` prints one group of `campaigns.pages.facts`, hidden."""

from django import template
from django.utils.safestring import SafeString

from campaigns.models import Campaign
from campaigns.pages import facts
from core.guard.stale import shown_input

register = template.Library()


@register.simple_tag
def shown(campaign: Campaign, group: str) -> SafeString:
    return shown_input(getattr(facts, group)(campaign))
