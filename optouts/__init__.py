"""Consent: its ledger, the several addresses of one person, and the rules that hear a STOP."""
