from django.urls import path

from optouts.pages import imports, optouts, records, reviews, rules

app_name = "optouts"
urlpatterns = [
    path("optouts/", optouts.index, name="list"),
    path("optouts/import/", imports.import_list, name="import"),
    path("optouts/export/", optouts.export, name="export"),
    path("optouts/ledger/", records.ledger, name="ledger"),
    path("optouts/reviews/", reviews.index, name="reviews"),
    path("optouts/reviews/<int:pk>/", reviews.decide, name="decide"),
    path("optouts/try/", rules.try_phrase, name="try"),
]
