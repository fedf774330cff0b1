"""Looking after the workspace: health, alerts, pruning, erasure and restoring."""
