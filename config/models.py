from config.api.models import ApiKey

__all__ = ["ApiKey"]
