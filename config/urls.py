from django.contrib import admin
from django.urls import path
from django.views.generic import RedirectView

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    # The admin's own patterns end in a catch-all, so they come last.
    path("admin/", admin.site.urls),
]
