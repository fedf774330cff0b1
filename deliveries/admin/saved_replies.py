from typing import Any

from django.contrib import admin
from django.utils.text import Truncator

from core.admin import ModelAdmin, column
from deliveries.models import SavedReply


@admin.register(SavedReply)
class SavedReplyAdmin(ModelAdmin):
    lede = "Answers that the whole team can pick in the inbox, and change before sending."
    when_empty = "Save the answers that you type most often."
    fields = ["title", "text"]
    list_display: Any = ["title", column("Text", lambda row: Truncator(row.text).chars(120))]
    search_fields = ["title", "text"]
    actions = None
