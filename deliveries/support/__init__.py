"""What support staff read and do: causes, explanations, one person's record, and replies."""
