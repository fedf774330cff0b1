"""A stand-in for WhatsApp: a real HTTP server, with simulated people behind it."""

from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.population import PERFECT, REALISTIC, FakePeople, Population
from whatsapp.sandbox.request_log import Request
from whatsapp.sandbox.sandbox import Sandbox
from whatsapp.sandbox.webhook_queue import SignedWebhook

__all__ = [
    "PERFECT",
    "REALISTIC",
    "BusinessNumber",
    "FakePeople",
    "Population",
    "Request",
    "Sandbox",
    "SignedWebhook",
]
