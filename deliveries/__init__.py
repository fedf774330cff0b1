"""Carrying it out: the gate, retries, sending, the webhook inbox and reports."""
