"""Where a tracked link leads."""
