"""The admin's lists of contacts, of their tags, and of the files that they came from."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import (
    Func,
    IntegerField,
    OuterRef,
    QuerySet,
    Subquery,
    prefetch_related_objects,
)
from django.http import HttpRequest
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import path, reverse
from django.utils.html import format_html
from django.utils.text import capfirst
from unfold.forms import ActionForm

from contacts import exports, limits, tagging
from contacts.models import Contact, Import, Tag, Tagging
from contacts.pages import contact, filters, imports, listing
from contacts.segments import admin as segments_admin  # noqa: F401
from contacts.segments import counting
from core import batches
from core.admin import ExportAdmin, ListAdmin, ModelAdmin, column, with_note
from core.bulk import read_ids
from core.formatting import number, people, stamp
from core.forms import as_field_error
from core.pages import staff
from core.paging import is_id
from core.text import one_line


class TagActionForm(ActionForm):
    name = forms.CharField(label="", required=False)
    name.widget.attrs = {
        "class": "rp-input",
        "list": "tag-names",
        "placeholder": "Tag",
        "aria-label": "Tag to add or remove",
        "x-show": "action.endsWith('tag')",
    }


@admin.register(Contact)
class ContactAdmin(ExportAdmin):
    lede = "People can switch read receipts off, so someone shown as inactive may still be reading."
    when_empty = "Import a spreadsheet of people who agreed to hear from you on WhatsApp."
    noun = "person,people"
    change_list_template = "contacts/list.html"
    list_display = [
        column("Contact", lambda row: with_note(row.name or row.phone, row.name and row.phone)),
        column("Consent", lambda row: render_to_string("optouts/standing.html", vars(row))),
        column("Engagement", lambda row: row.tier.label),
        column("Tags", lambda row: ", ".join(map(str, row.tags.all())) or "–"),
        column("Added", lambda row: stamp(row.created_at)),
    ]
    list_filter = [filters.TierFilter, filters.SegmentFilter, filters.TagFilter]
    search_fields = ["name", "phone"]
    search_help_text = "Name, or phone in any format"
    actions = [listing.tag, listing.untag, "export"]
    action_form = TagActionForm
    table = staticmethod(exports.page_table)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # A person is erased instead, which keeps the totals of campaigns.

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return contact.add(request)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        return contact.edit(request, pk=int(object_id) if is_id(object_id) else 0)

    def get_search_results(self, request: HttpRequest, rows: Any, text: str) -> tuple[Any, bool]:
        text = text[:255].strip()
        return rows.filter(filters.search(text)) if text else rows, False

    def count_in_words(self, rows: QuerySet[Contact]) -> str:
        return str(counting.size(rows))

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        prefetch_related_objects(changelist.result_list, "tags")
        for row, standing, tier in listing.described(changelist.result_list):
            vars(row).update(standing=standing, tier=tier)
        return changelist


@admin.register(Import)
class ImportAdmin(ListAdmin):
    lede = "Files of contacts that your team has brought in."
    change_list_template = "contacts/imports/list.html"
    list_display = [
        "file",
        column("State", lambda job: render_to_string("contacts/imports/badge.html", {"job": job})),
        column("Rows", lambda job: number(job.total_rows)),
        column("New", lambda job: number(job.created)),
        column("Updated", lambda job: number(job.updated)),
        column("Rejected", lambda job: number(job.rejected)),
    ]
    own_pages = [
        path("add/", imports.upload, name="contacts_import_add"),
        path("<int:pk>/", imports.progress, name="contacts_import_change"),
        path("<int:pk>/columns/", imports.columns, name="contacts_import_columns"),
        path("<int:pk>/preview/", imports.preview, name="contacts_import_preview"),
        path("<int:pk>/encoding/", imports.change_encoding, name="contacts_import_encoding"),
        path("<int:pk>/act/", imports.act, name="contacts_import_act"),
        path("<int:pk>/rejected/", imports.rejected, name="contacts_import_rejected"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Import]:
        return imports.OF_CONTACTS.defer("plan")

    def file(self, job: Import) -> str:
        by = f" · {job.user}" if job.user else ""
        return with_note(job.filename, stamp(job.created_at) + by)


class TagForm(forms.ModelForm[Tag]):
    def clean_name(self) -> str:
        name = one_line(self.cleaned_data["name"])
        if tagging.find(name) not in (None, self.instance):
            raise forms.ValidationError("There is already a tag with this name.")
        if not self.instance.pk:
            with as_field_error():
                limits.check_new_names(tags=[name])
        return name


@admin.register(Tag)
class TagAdmin(ModelAdmin):
    lede = "A tag is a fixed list of people, and can be a campaign's audience."
    when_empty = (
        "Tag people as you import them, on Contacts, or from any list in a campaign's results."
    )
    form = TagForm
    fields = ["name"]
    list_display = ["name", "tagged"]
    search_fields = ["name"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tag]:
        # A subquery, so that only the tags on this page are counted.
        size = Tagging.objects.filter(tag=OuterRef("pk")).values(
            n=Func(template="COUNT(*)", output_field=IntegerField())
        )
        return Tag.objects.annotate(size=Subquery(size))

    @admin.display(description="Contacts")
    def tagged(self, tag: Any) -> str:
        url = reverse("admin:contacts_contact_changelist")
        return format_html(
            '<a class="rp-link" href="{}?tag={}">{}</a>', url, tag.pk, people(tag.size)
        )

    def delete_model(self, request: HttpRequest, tag: Any) -> None:
        if tag.size <= batches.MOST_AT_ONCE:
            tag.delete()
            return
        request.META["reprise.job"] = batches.start(
            tagging.DeleteTag(tag.pk),
            read_ids(Tagging.objects.filter(tag=tag), "contact"),
            staff(request),
            title=f"Delete the tag “{tag}”",
            back=reverse("admin:contacts_tag_changelist"),
            permissions=["contacts.delete_tag"],
        )

    def response_delete(self, request: HttpRequest, *args: Any) -> Any:
        job = request.META.get("reprise.job")
        return redirect(job) if job else super().response_delete(request, *args)

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Django's own would load and list every tagged contact."""
        [tag] = objs
        users = [f"{capfirst(one._meta.verbose_name)}: {one}" for one in tagging.users_of(tag)]
        said = f"{tag} (taken off {people(tag.size)}, who stay as contacts)"
        return [said], {"tags": 1}, set(), users
