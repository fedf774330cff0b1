"""The web application. Webhooks take a shortcut past Django's middleware."""

import os
import sys

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
pages = get_wsgi_application()

# These use models, which cannot be imported before the line above.
from config import logs  # noqa: E402
from config.ops import readiness  # noqa: E402
from core.refusals import Refusal  # noqa: E402
from deliveries.inbox.urls import skip_middleware  # noqa: E402

logs.catch_uncaught()
try:
    readiness.require()
except Refusal as refusal:
    sys.exit(str(refusal))

application = skip_middleware(pages)
