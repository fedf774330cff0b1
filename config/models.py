from config.api.models import ApiKey
from config.two_factor.models import Authenticator, LoginPolicy

__all__ = ["ApiKey", "Authenticator", "LoginPolicy"]
