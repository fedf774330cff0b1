"""The project itself: settings, URLs, roles, API keys, and the commands that run it."""
