"""Turns events, and entries into an audience, into the deliveries of triggered campaigns."""
