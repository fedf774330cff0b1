"""Reads tables as people save them, and writes tables that are safe to open. No Django."""
