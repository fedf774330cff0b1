"""Who did what, newest first."""

from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.utils.text import capfirst

from core.admin import ReadOnlyAdmin
from core.formatting import stamp


@admin.register(LogEntry)
class AuditLogAdmin(ReadOnlyAdmin):
    heading = "Audit log"
    lede = "Who did what, newest first. Nobody can change or delete an entry."
    when_empty = "Launches, exports, erasures and changes to policy or consent will be listed here."
    list_display = fields = ("when", "who", "subject", "what")
    list_display_links = None
    list_filter = ("action_time", ("user", admin.RelatedOnlyFieldListFilter))
    list_select_related = ("user", "content_type")
    ordering = ("-pk",)
    search_fields = ("object_repr", "change_message", "user__username")

    def when(self, entry: LogEntry) -> str:
        return stamp(entry.action_time)

    def who(self, entry: LogEntry) -> str:
        return entry.user.username

    def subject(self, entry: LogEntry) -> str:
        kind = capfirst(entry.content_type.name if entry.content_type else "")
        name = entry.object_repr
        if not entry.object_id or name.lower().startswith(kind.lower()):
            return capfirst(name)
        return f"{kind}: {name}"

    def what(self, entry: LogEntry) -> str:
        return entry.get_change_message() or ("Deleted." if entry.is_deletion() else "Added.")
