from io import BytesIO
from typing import Any

import segno
from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from campaigns.joining import links
from campaigns.joining.forms import JoinLinkForm
from campaigns.models import JoinLink
from core.admin import ModelAdmin, column, with_note
from core.formatting import people
from core.pages import page
from optouts.models import Intent

QR_TYPES = {"png": "image/png", "svg": "image/svg+xml"}


@page("campaigns.view_joinlink")
def qr_code(request: HttpRequest, pk: int) -> HttpResponse:
    link, kind = get_object_or_404(JoinLink, pk=pk), request.GET.get("format", "png")
    if kind not in QR_TYPES:
        raise Http404
    image = BytesIO()
    segno.make_qr(link.url, error="m").save(image, kind=kind, scale=24, light="white")
    response = HttpResponse(image.getvalue(), content_type=QR_TYPES[kind])
    name = f"{slugify(link.name, allow_unicode=True) or 'join-link'}.{kind}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


@admin.register(JoinLink)
class JoinLinkAdmin(ModelAdmin):
    lede = "A link or QR code opens WhatsApp with a word typed in. Whoever sends it opts in."
    when_empty = "Make one for each place that you will show it, to see which brings people in."
    form = JoinLinkForm
    fields = ["name", "word", "wording", "tag_name", "number"]
    change_form_template = "campaigns/join_links/form.html"
    list_display = [
        column("Join link", lambda row: with_note(row.name, row.wording)),
        "word",
        column("Tag", lambda row: row.tag or "–"),
        column("Joined", lambda row: people(row.joined)),
        "address",
    ]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[JoinLink]:
        return links.with_counts()

    def get_urls(self) -> list[URLPattern]:
        return [path("<int:pk>/qr/", qr_code, name="campaigns_joinlink_qr"), *super().get_urls()]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        # A code that is printed must keep working.
        return ["name", "wording", "tag_name"] if obj else self.fields

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "number":  # Without the links to stock pages that numbers lack.
            return self.formfield_for_foreignkey(db_field, request, **kwargs)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        link = context["original"]
        if link and (rule := links.rule_matching(link.word)) and rule.action != Intent.OPT_IN:
            context["rival_rule"] = rule
        context["waiting"] = link and link.joins.filter(contact=None).count()
        return super().render_change_form(request, context, *args, **kwargs)

    def response_add(self, request: HttpRequest, obj: Any, *args: Any, **kwargs: Any) -> Any:
        self.message_user(request, "The link is ready to copy, and its QR code to download.")
        return redirect("admin:campaigns_joinlink_change", obj.pk)

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Django's own would list everyone who joined."""
        [link] = objs
        said = f"{link} (its word stops working, and those who joined keep their opt-in and tag)"
        return [said], {"join links": 1}, set(), []

    @admin.display(description="Link")
    def address(self, link: JoinLink) -> str:
        return format_html(
            '<div class="rp-row"><code id="link-{0}">{1}</code><button type="button"'
            ' class="rp-button is-small" data-copy="#link-{0}">Copy</button></div>',
            link.pk,
            link.url,
        )
