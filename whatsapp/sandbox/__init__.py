"""A stand-in for WhatsApp: a real HTTP server, with simulated people behind it."""

from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.outbox import Webhook
from whatsapp.sandbox.population import PERFECT, REALISTIC, People, Population
from whatsapp.sandbox.records import Request
from whatsapp.sandbox.sandbox import Sandbox

__all__ = [
    "PERFECT",
    "REALISTIC",
    "BusinessNumber",
    "People",
    "Population",
    "Request",
    "Sandbox",
    "Webhook",
]
