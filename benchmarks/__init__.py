"""Measurements and simulations. `python -m benchmarks --help` lists them."""
