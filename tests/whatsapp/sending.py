"""Short ways for these tests to send through the real client and to read what comes back."""

from contextlib import closing

from whatsapp import payloads, webhooks
from whatsapp.client import Client
from whatsapp.events import Status
from whatsapp.providers import PROVIDERS

ASHA, RAVI = "+919000000001", "+919000000002"


def template(name="hello", *components, language="en_US"):
    content = {"name": name, "language": {"code": language}, "components": list(components)}
    return {"type": "template", "template": content}


def texts(kind, *positional, **named):
    parameters = [{"type": "text", "text": text} for text in positional]
    parameters += [{"type": "text", "parameter_name": k, "text": v} for k, v in named.items()]
    return {"type": kind, "parameters": parameters}


def button(index, sub_type, key, value):
    parameters = [{"type": key, key: value}]
    return {"type": "button", "sub_type": sub_type, "index": str(index), "parameters": parameters}


def client_of(sandbox, number=None, **options):
    return closing(Client(sandbox.account(number), **options))


def send(sandbox, to=ASHA, content=None, *, number=None, **options):
    with client_of(sandbox, number) as client:
        return client.send(payloads.envelope(to, content or template(), "attempt-1"), **options)


def events(sandbox, legacy=False):
    """The due webhooks, verified and parsed as the product would."""
    found = []
    for hook in sandbox.take_webhooks():
        provider = PROVIDERS[hook.provider]
        signature = hook.headers[provider.signature_header]
        assert webhooks.verify(hook.provider, hook.body, signature, sandbox.number.webhook_secret)
        name = hook.headers.get(provider.event_header, "")
        found += webhooks.parse(hook.provider, hook.body, event_name=name, legacy=legacy)
    return found


def statuses(sandbox):
    """Each due status as its error code, or else its name."""
    return [each.error_code or each.status for each in events(sandbox) if isinstance(each, Status)]
