"""Django's settings. docs/settings.md describes the variables that they are read from."""

from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext

from config import environment, theme

django_stubs_ext.monkeypatch()
environment.load_dotenv()

# The workspace

REPRISE_HOME = environment.home()
KEY_FILE = None if environment.text("SECRET_KEY") else REPRISE_HOME / "secret_key"
SECRET_KEY, *SECRET_KEY_FALLBACKS = environment.secret_keys(KEY_FILE)
DATABASES = {"default": environment.database(REPRISE_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = environment.time_zone()
USE_TZ = True
DEFAULT_REGION = environment.region()
WEBHOOKS_ALLOW_PRIVATE = environment.flag("WEBHOOKS_ALLOW_PRIVATE")
DEBUG = environment.flag("DEBUG")
DEMO = False
CLOCK: Callable[[], datetime] | None = None

# The web

PUBLIC_URL = environment.public_url()
TRUSTED_PROXIES = environment.count("TRUSTED_PROXIES", 0, least=0, most=10)
_public = urlsplit(PUBLIC_URL)
_host = _public.netloc.removesuffix(f":{_public.port}")
_https = _public.scheme == "https"

ALLOWED_HOSTS = [_host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
CSRF_FAILURE_VIEW = "core.guard.unsent.csrf_failure"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60 if _https else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if TRUSTED_PROXIES else None
# Only a trusted proxy can tell us that a request came by https. Without one a redirect would loop.
SECURE_SSL_REDIRECT = _https and TRUSTED_PROXIES > 0
SECURE_SSL_HOST = _public.netloc
SECURE_REDIRECT_EXEMPT = [r"^healthz"]
# HSTS for subdomains, and preloading, bind a whole domain: they are for its owner to choose.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", *(["security.W008"] if _https else [])]
# Around 08:00 and 21:00 UTC, Django takes the default quiet hours for a mistaken `now()`.
SILENCED_SYSTEM_CHECKS += ["fields.W161"]
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024

WEB_WORKERS = environment.count("WEB_WORKERS", 1, least=1, most=64)
WSGI_APPLICATION = "config.wsgi.application"
ROOT_URLCONF = "config.urls"
INSTALLED_APPS = [
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "ninja",
    "core",
    "optouts",
    "contacts",
    "campaigns",
    "deliveries",
    "config",
    "django_q",  # After config, whose `qcluster` command stands in for its own.
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "config.two_factor.middleware.TwoFactorMiddleware",
    "core.guard.unsent.UnsentMiddleware",
    "core.guard.repeats.ActOnceMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

# Pages

# The wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "static").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
# Files are served from where they lie, so there is no `collectstatic` step.
WHITENOISE_USE_FINDERS = True
FORMAT_MODULE_PATH = "core.formats"
UNFOLD = theme.UNFOLD

# Signing in

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# The pair, so that a stranger cannot lock a person out, nor one person the whole office.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
# Each proxy appends the address that called it, so the last proxy's own is not in the header.
AXES_IPWARE_PROXY_COUNT = max(TRUSTED_PROXIES - 1, 0)
_forwarded = ["HTTP_X_FORWARDED_FOR"] if TRUSTED_PROXIES else []
AXES_IPWARE_META_PRECEDENCE_ORDER = [*_forwarded, "REMOTE_ADDR"]
IPWARE_STRICT = False  # Ignore what a client wrote further left, rather than the whole header.
AXES_LOCKOUT_CALLABLE = "config.lockout.locked_out"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False

# Workers

Q_CLUSTER = {
    "name": "reprise",
    "label": "Background tasks",
    "orm": "default",
    "workers": environment.count("WORKERS", 2, least=1, most=64),
    "poll": 0.2,
    "timeout": 60,
    "retry": 300,
    "queue_limit": 1,
    "ack_failures": True,
    "max_attempts": 1,
    "catch_up": False,
}

# Email

EMAIL_URL = environment.text("EMAIL_URL")
DEFAULT_FROM_EMAIL = environment.text("EMAIL_FROM", f"Reprise <reprise@{_host}>")
EMAIL_TIMEOUT = 10
vars().update(environment.email())

# Logs

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"redacting": {"()": "config.logs.RedactingFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacting"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Naming a logger takes away the handlers that its library gave it, which would not redact.
    "loggers": {
        "_granian": {"level": "ERROR", "propagate": True},
        "django": {"level": "WARNING"},
        "django.server": {"level": "INFO", "propagate": True},
        "config.ops.serving": {"level": "INFO"},
    },
}
