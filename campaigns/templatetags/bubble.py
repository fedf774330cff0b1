"""Draws a message's text as WhatsApp does."""

import re

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from whatsapp.templates import VARIABLE

register = template.Library()

TAGS = {"```": "code", "*": "b", "_": "i", "~": "s"}
STYLED = re.compile(r"(?<![\w/=])(```|[*_~])(?=\S)([^\n]+?)(?<=\S)\1(?!\w)")


@register.filter
def whatsapp(text: str) -> SafeString:
    """Bold, italics and the like, with each variable that still lacks a value marked."""
    return mark_safe(VARIABLE.sub(r"<mark>\g<0></mark>", _styled(escape(text))))


def _styled(html: str) -> str:
    return STYLED.sub(lambda m: f"<{TAGS[m[1]]}>{_styled(m[2])}</{TAGS[m[1]]}>", html)
