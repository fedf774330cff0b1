from django import template

from core import formatting
from core.refusals import for_page

register = template.Library()

for name in ("when", "stamp", "duration", "number", "counted", "people", "percent", "width"):
    register.filter(name, getattr(formatting, name))
register.filter(for_page)
register.simple_tag(formatting.zone_name)
