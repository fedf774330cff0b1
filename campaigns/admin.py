from campaigns.pages import numbers, policy, templates

__all__ = ["numbers", "policy", "templates"]
