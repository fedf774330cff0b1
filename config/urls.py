from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from config import menu
from config.ops import health

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("l/", include("deliveries.pages.links.urls")),
    path("api/v1/", include("config.api.urls")),
    path("healthz", health.web),
    path("healthz/workers", health.workers),
    path("webhooks/", include("deliveries.inbox.urls")),
    path("admin/settings/", menu.settings_page, name="settings"),
    path("admin/two-factor/", include("config.two_factor.pages")),
    path("admin/health/", health.overview, name="health"),
    path("admin/health/<int:pk>/release/", health.release, name="health_release"),
    path("admin/", include("deliveries.pages.marketing.urls")),
    path("admin/", include("deliveries.pages.corrections")),
    path("admin/", include("campaigns.pages.urls")),
    path("admin/support/", include("deliveries.pages.support.urls")),
    path("admin/", include("optouts.pages.urls")),
    path("admin/", include("contacts.pages.urls")),
    # The admin's own patterns end in a catch-all, so they come last.
    path("admin/", admin.site.urls),
]
