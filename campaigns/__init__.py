"""A campaign's definition, and the number, template and policy behind it."""
