"""What a person's message means for their consent: the opt-out rules, and their reviews."""
