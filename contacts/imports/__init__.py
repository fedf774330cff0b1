"""Importing contacts from a file: guess a plan, read each row by it, and save them in chunks."""

from contacts.imports.jobs import is_taking_consent, prune, run_next_chunk

__all__ = ["is_taking_consent", "prune", "run_next_chunk"]
