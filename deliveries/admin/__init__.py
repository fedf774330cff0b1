"""Importing a module registers its lists."""

from deliveries.admin import campaigns, events, records, saved_replies, webhooks

__all__ = ["campaigns", "events", "records", "saved_replies", "webhooks"]
