"""The product's settings, with a route for the plain view that intake is compared with."""

from config.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.speed.urls"
