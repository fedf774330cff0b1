from django.urls import path

from deliveries.inbox import views

app_name = "webhooks"
urlpatterns = [
    path("meta/", views.meta, name="meta"),
    path("kapso/", views.kapso, name="kapso"),
]
