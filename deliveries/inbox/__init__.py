"""Webhooks: stored on arrival, and applied by the workers."""
