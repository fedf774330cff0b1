from django.urls import path

from benchmarks.speed.baselines import plain_view
from config import urls

urlpatterns = [path("plain/", plain_view), *urls.urlpatterns]
