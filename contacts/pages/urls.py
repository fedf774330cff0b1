from django.urls import path

from contacts.pages import consent, contact, listing, segments

app_name = "contacts"
urlpatterns = [
    path("contacts/", listing.index, name="list"),
    path("contacts/count/", listing.count, name="count"),
    path("contacts/export/", listing.export, name="export"),
    path("contacts/retag/", listing.retag, name="retag"),
    path("contacts/add/", contact.add, name="add"),
    path("contacts/<int:pk>/", contact.edit, name="edit"),
    path("segments/", segments.index, name="segments"),
    path("segments/new/", segments.new, name="new_segment"),
    path("segments/new/preview/", segments.preview, name="preview"),
    path("segments/<int:pk>/", segments.edit, name="segment"),
    path("segments/<int:pk>/preview/", segments.preview, name="preview"),
    path("segments/<int:pk>/count/", segments.count, name="segment_count"),
    path("segments/<int:pk>/delete/", segments.delete, name="delete_segment"),
]
# Among the opt-out pages, and mounted with them. They are here since they look among contacts.
optout_patterns = [
    path("optouts/add/", consent.opt_out, name="add"),
    path("optouts/proof/", consent.show_proof, name="proof"),
]
