"""Saved conditions that pick out people."""

from contacts.segments.saving import check_exclusions, find, save, seed, unread

__all__ = ["check_exclusions", "find", "save", "seed", "unread"]
