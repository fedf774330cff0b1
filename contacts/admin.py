from contacts.pages import imports, tags

__all__ = ["imports", "tags"]
