"""The admin's list of segments."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import path
from django.utils.text import capfirst

from contacts.models import Segment
from contacts.models.conditions import Group
from contacts.pages import segments
from contacts.segments.wording import Wording
from core.admin import ListAdmin, column, with_note


@admin.register(Segment)
class SegmentAdmin(ListAdmin):
    lede = (
        "A segment is everyone who meets some conditions when a campaign starts. People can"
        " switch read receipts off, so someone in Inactive may still be reading."
    )
    add_label = "New segment"
    list_display = [
        column("Segment", lambda row: with_note(row.name, "Ready-made" if row.is_builtin else "")),
        column("Who", lambda row: render_to_string("contacts/segment_who.html", vars(row))),
        column("Now", lambda row: render_to_string("contacts/segment_size.html", vars(row))),
    ]
    search_fields = ["name"]
    ordering = ["-is_builtin", "name"]
    own_pages = [
        path("add/", segments.new, name="contacts_segment_add"),
        path("<int:pk>/change/", segments.edit, name="contacts_segment_change"),
    ]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist, wording = super().get_changelist_instance(request), Wording()
        for row in changelist.result_list:
            warnings = wording.warnings(Group.from_json(row.rules))
            vars(row).update(who=capfirst(wording.of_segment(row)), warnings=warnings)
        return changelist
