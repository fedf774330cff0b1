"""A simulated shop with weeks of history, in a workspace of its own and on a clock of its own."""
