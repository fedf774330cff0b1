"""Backups: a zip of every table as JSON lines, which either database can restore."""
