"""Reads the parts of the Cloud API's webhooks, which every provider passes on."""
