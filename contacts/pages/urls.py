from django.urls import path

from contacts.models import Contact
from contacts.pages import consent, contact, imports, listing, opt_out_imports, segments
from core.admin import export_button
from core.pages import moved

app_name = "contacts"
urlpatterns = [
    path("contacts/export/", export_button(Contact), name="export"),
    # Among the opt-out pages, but here since they look for a number among contacts.
    path("optouts/add/", consent.opt_out, name="opt_out"),
    path("optouts/proof/", consent.show_proof, name="proof"),
    path("optouts/import/", opt_out_imports.upload, name="opt_out_import"),
    path("optouts/import/<int:pk>/", opt_out_imports.preview, name="opt_out_preview"),
    path("optouts/import/<int:pk>/act/", imports.act_on_list, name="opt_out_act"),
    path("segments/new/preview/", segments.preview, name="preview"),
    path("segments/<int:pk>/preview/", segments.preview, name="preview"),
    path("segments/<int:pk>/count/", segments.count, name="segment_count"),
    path("segments/<int:pk>/delete/", segments.delete, name="delete_segment"),
    # The addresses of release 1.0.
    path("segments/", moved(segments.LIST, "contacts.view_segment"), name="segments"),
    path(
        "segments/new/",
        moved("admin:contacts_segment_add", "contacts.add_segment"),
        name="new_segment",
    ),
    path(
        "segments/<int:pk>/",
        moved("admin:contacts_segment_change", "contacts.view_segment"),
        name="segment",
    ),
    path(
        "contacts/",
        moved("admin:contacts_contact_changelist", "contacts.view_contact"),
        name="list",
    ),
    path("contacts/count/", listing.count, name="count"),
    path("contacts/retag/", listing.retag_matching, name="retag"),
    path("contacts/add/", contact.add, name="add"),
    path("contacts/<int:pk>/", contact.edit, name="edit"),
]
