"""Importing a module registers its lists."""

from deliveries.admin import campaigns, records

__all__ = ["campaigns", "records"]
