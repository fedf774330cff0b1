"""What the team wants sent: numbers, templates, campaigns and the sending policy."""
