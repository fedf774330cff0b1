"""Who they are: contacts, tags, imports, engagement and segments."""
