"""The pages that a `ModelAdmin` cannot show."""
