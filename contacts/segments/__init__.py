"""Saved conditions that pick out people."""

from contacts.segments.saving import find, find_or_make, lock_all, save, seed

__all__ = ["find", "find_or_make", "lock_all", "save", "seed"]
