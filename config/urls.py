from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("webhooks/", include("deliveries.inbox.urls")),
    # The admin's own patterns end in a catch-all, so they come last.
    path("admin/", admin.site.urls),
]
