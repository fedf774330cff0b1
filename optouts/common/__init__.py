"""Plumbing that every app needs. It lives here because this is the lowest app."""
