"""Applying news of an attempt. Everything goes through `attempts.settle`."""
