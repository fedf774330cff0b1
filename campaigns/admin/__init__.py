from campaigns.admin import numbers, policy, templates

__all__ = ["numbers", "policy", "templates"]
