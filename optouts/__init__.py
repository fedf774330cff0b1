"""Who may be messaged: the consent ledger, addresses and opt-out rules."""
