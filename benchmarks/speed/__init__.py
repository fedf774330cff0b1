"""How fast Reprise is. Each part runs in a scratch workspace that `benchmarks` makes for it."""
