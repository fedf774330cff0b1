"""Two-factor login: a code from an authenticator app after the password, on django-otp."""
