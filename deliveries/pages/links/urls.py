from django.urls import path

from deliveries.pages.links import views

app_name = "links"
urlpatterns = [path("<str:token>", views.follow, name="follow")]
