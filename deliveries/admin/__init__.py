"""Importing a module registers its lists."""

from deliveries.admin import campaigns, events, records

__all__ = ["campaigns", "events", "records"]
