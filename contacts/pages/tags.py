from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import PROTECT, Func, IntegerField, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from contacts import tagging
from contacts.models import Tag, Tagging
from core.admin import ModelAdmin
from core.formatting import people


class TagForm(forms.ModelForm[Tag]):
    def clean_name(self) -> str:
        name = tagging.tidy(self.cleaned_data["name"])
        if tagging.find(name) not in (None, self.instance):
            raise forms.ValidationError("There is already a tag with this name.")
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
    list_per_page = 50
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tag]:
        # A subquery, so that only the tags on this page are counted.
        size = Tagging.objects.filter(tag=OuterRef("pk")).values(
            n=Func(template="COUNT(*)", output_field=IntegerField())
        )
        return Tag.objects.annotate(size=Subquery(size))

    @admin.display(description="Contacts")
    def tagged(self, tag: Any) -> str:
        url = reverse("contacts:list")
        return format_html(
            '<a class="rp-link" href="{}?tag={}">{}</a>', url, tag.pk, people(tag.size)
        )

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Django's own would load and list every tagged contact."""
        [tag] = objs
        users = [
            f"{capfirst(user._meta.verbose_name)}: {user}"
            for relation in Tag._meta.related_objects
            if relation.on_delete is PROTECT
            for user in getattr(tag, str(relation.get_accessor_name())).all()
        ]
        return (
            [f"{tag} (taken off {people(tag.size)}, who stay as contacts)"],
            {"tags": 1},
            set(),
            users,
        )
