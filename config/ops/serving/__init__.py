"""Runs the web server and the workers as supervised processes."""
