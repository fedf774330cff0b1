"""Reads tables as people save them, and writes tables that are safe to open. No Django."""

from spreadsheets.limits import BadFile, Unwritable
from spreadsheets.reading import Bookmark, FileLayout, Table, read
from spreadsheets.records import Row
from spreadsheets.writing import FORMATS, write

__all__ = [
    "FORMATS",
    "BadFile",
    "Bookmark",
    "FileLayout",
    "Row",
    "Table",
    "Unwritable",
    "read",
    "write",
]
