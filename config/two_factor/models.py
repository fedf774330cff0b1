from base64 import b32decode

from django.conf import settings
from django.db import models
from django_otp.models import Device, ThrottlingMixin
from django_otp.oath import TOTP

from optouts import keyring


class Authenticator(ThrottlingMixin, Device):
    """A user's app and recovery codes. django-otp's own devices would keep both in the clear."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE)
    sealed_key = models.TextField()
    last_step = models.BigIntegerField(default=-1)  # Of 30 seconds. A code from it is spent.
    recovery_digests = models.JSONField(default=list)

    class Meta:
        default_permissions = ()

    @property
    def key(self) -> str:
        """In base 32, as apps take it."""
        return keyring.decrypt(self.sealed_key)

    def verify_token(self, token: str) -> bool:
        if not self.verify_is_allowed()[0]:
            return False
        if self.spend_app_code(token) or self._spend_recovery_code(token):
            self.throttle_reset()  # Which saves what was spent.
            return True
        self.throttle_increment()
        return False

    def get_throttle_factor(self) -> int:
        """The seconds to wait after one wrong code. Each further one doubles them."""
        return 1

    def spend_app_code(self, code: str) -> bool:
        totp = TOTP(b32decode(self.key))
        if code.isdecimal() and totp.verify(int(code), tolerance=1, min_t=self.last_step + 1):
            self.last_step = totp.t()
            return True
        return False

    def _spend_recovery_code(self, code: str) -> bool:
        if is_unspent := (digest := keyring.digest(code)) in self.recovery_digests:
            self.recovery_digests.remove(digest)
        return is_unspent


class LoginPolicy(models.Model):
    """What the workspace asks of everyone who signs in. There is one row at most."""

    requires_two_factor = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "Login policy"
