"""The wire to WhatsApp's providers, and a sandbox that imitates them. No Django."""
