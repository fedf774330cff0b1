"""The support staff's pages."""
