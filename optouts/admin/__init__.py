from optouts.admin import rules

__all__ = ["rules"]
