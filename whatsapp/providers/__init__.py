"""The providers that a number can send through. To add one, write its module and list it here."""

from whatsapp.providers import kapso, meta
from whatsapp.providers.provider import Provider

__all__ = ["DEFAULT", "PROVIDERS", "Provider", "choices"]

DEFAULT = meta.PROVIDER
PROVIDERS = {provider.name: provider for provider in (meta.PROVIDER, kapso.PROVIDER)}


def choices() -> list[tuple[str, str]]:
    """Migrations name this function, so that a new provider needs none."""
    return [(provider.name, provider.label) for provider in PROVIDERS.values()]
