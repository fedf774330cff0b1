from django.urls import path

from config import urls
from config.demo import pages

urlpatterns = [path("admin/demo/skip/", pages.skip, name="skip_a_day"), *urls.urlpatterns]
