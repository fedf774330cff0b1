"""The marketer's pages: home, campaigns, the check before launch, and results."""
