from django import template

from core import formatting

register = template.Library()

for name in ("when", "stamp", "duration", "number", "counted", "people", "percent", "width"):
    register.filter(name, getattr(formatting, name))
register.simple_tag(formatting.zone_name)
