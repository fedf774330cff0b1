from contacts.admin import imports, tags

__all__ = ["imports", "tags"]
