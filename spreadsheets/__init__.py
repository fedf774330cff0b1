"""Reads tables as people save them, and writes tables that are safe to open. No Django."""

from spreadsheets.limits import Unreadable, Unwritable
from spreadsheets.reading import Bookmark, Layout, Table, read
from spreadsheets.records import Row
from spreadsheets.writing import FORMATS, write

__all__ = [
    "FORMATS",
    "Bookmark",
    "Layout",
    "Row",
    "Table",
    "Unreadable",
    "Unwritable",
    "read",
    "write",
]
