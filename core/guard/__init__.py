"""Guards every form: one sent twice acts once, and a stale one does not act at all."""
