"""Meta's own Cloud API, whose requests, errors and webhooks are the standard for the others."""

from whatsapp.parsing import accounts
from whatsapp.providers.provider import Provider

_FIELDS = "messages", "user_preferences", "user_id_update", "standby", "history", *accounts.READERS

PROVIDER = Provider(
    name="meta",
    label="Meta Cloud API",
    api_url="https://graph.facebook.com/v25.0",
    token_header="Authorization",
    token_prefix="Bearer ",
    media_domains=("fbsbx.com", "fbcdn.net", "whatsapp.net"),
    signature_header="X-Hub-Signature-256",
    signature_prefix="sha256=",
    handshake=True,
    token_hint="a system user's access token at Meta",
    secret_hint="the app secret at Meta",
    wrong_secret_advice="Enter your Meta app's secret, which is not the verify token.",
    webhook_steps=(
        "In your Meta app's WhatsApp configuration, enter this address as the callback, with your"
        " verify token.",
        "Subscribe the app to this account, and to these fields: "
        + " ".join(f"<code>{field}</code>" for field in _FIELDS),
    ),
)
