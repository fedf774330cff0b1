from optouts.pages import rules

__all__ = ["rules"]
