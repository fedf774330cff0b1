from django.urls import path

from core.admin import export_button
from core.pages import moved
from optouts.models import Consent
from optouts.pages import reviews, rules

app_name = "optouts"
urlpatterns = [
    path(
        "optouts/", moved("admin:optouts_consent_changelist", "optouts.view_consent"), name="list"
    ),
    path("optouts/export/", export_button(Consent), name="export"),
    path(
        "optouts/ledger/",
        moved("admin:optouts_consentevent_changelist", "optouts.view_consentevent"),
        name="ledger",
    ),
    path("optouts/reviews/", reviews.index, name="reviews"),
    path("optouts/reviews/<int:pk>/", reviews.decide, name="decide"),
    path("optouts/try/", rules.try_phrase, name="try"),
]
