"""What happened, counted in people."""
