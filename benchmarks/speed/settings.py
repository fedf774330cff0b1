"""The product's settings, with a route for the plain view that intake is compared with."""

from config.settings import *  # noqa: F403
from config.settings import DATABASES

ROOT_URLCONF = "benchmarks.speed.urls"
# So that the plain view is not slowed by opening the database for each request.
DATABASES["default"]["CONN_MAX_AGE"] = 600
