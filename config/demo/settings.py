"""The product's settings, with whatever could lead to a real workspace taken away."""

import os

from config import environment
from config.demo.clock import ZONE, Clock

environment.load_dotenv()
# Child processes inherit REPRISE_HOME as it is changed below, so they go by this one.
os.environ.setdefault("REPRISE_DEMO_PARENT", str(environment.home()))
os.environ.update(
    dict.fromkeys(["DATABASE_URL", "SECRET_KEY", "SECRET_KEY_FALLBACKS", "DEBUG"], ""),
    **dict.fromkeys(["EMAIL_URL", "EMAIL_FROM", "TRUSTED_PROXIES", "WEB_WORKERS"], ""),
    REPRISE_HOME=f"{os.environ['REPRISE_DEMO_PARENT']}/demo",
    PUBLIC_URL=f"http://127.0.0.1:{os.environ.get('REPRISE_DEMO_PORT', 8000)}",
    TIME_ZONE=ZONE.key,
    DEFAULT_REGION="IN",
    WORKERS="1",
)

from config.settings import *  # noqa: E402, F403
from config.settings import MIDDLEWARE, REPRISE_HOME, TEMPLATES  # noqa: E402

DEMO = True
DEMO_CLOCK = Clock(REPRISE_HOME / "clock")
CLOCK = DEMO_CLOCK.now

ROOT_URLCONF = "config.demo.urls"
MIDDLEWARE.append("config.demo.pages.mark_as_simulated")
TEMPLATES[0]["OPTIONS"]["context_processors"].append("config.demo.pages.banner")  # type: ignore[index]

# Browsers share cookies between ports, so the usual names would sign you out of a real workspace.
SESSION_COOKIE_NAME = "reprise_demo_session"
CSRF_COOKIE_NAME = "reprise_demo_csrf"
