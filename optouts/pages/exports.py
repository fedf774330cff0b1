"""The opt-outs as a file."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from core import audit
from core.admin import matching
from core.downloads import download
from core.pages import button, staff
from optouts import list_rows, lists
from optouts.models import Consent


@admin.action(description="Export as CSV", permissions=["export"])
def export(_: Any, request: HttpRequest, consents: QuerySet[Consent]) -> Any:
    format = request.POST.get("format", "csv")
    response = download("opt-outs", format, list_rows.HEADER, lists.export(consents))
    audit.log(staff(request), Consent, "Exported opt-outs.")
    return response


@button("optouts.export_consent", back=lambda request: reverse("admin:optouts_consent_changelist"))
def export_matching(request: HttpRequest) -> Any:
    return export(None, request, matching(request, Consent))
