from django import template

from config import menu

register = template.Library()
register.filter("section_tabs", menu.tabs)
register.filter(menu.is_in_settings)
