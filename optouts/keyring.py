"""The workspace's own key, which encrypts secrets and hashes addresses.

SECRET_KEY only wraps it, so a rotation rewrites one row and every hash stays what it was.
"""

import base64
import hashlib
import secrets
from collections.abc import Iterable
from functools import lru_cache

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from core.refusals import Refusal
from optouts.models import WorkspaceKey


def encrypt(text: str) -> str:
    return _fernet(_key()).encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    try:
        return _fernet(_key()).decrypt(token.encode()).decode()
    except InvalidToken:
        raise Refusal("A stored secret cannot be read. Enter it again.") from None


def digest(text: str) -> str:
    """A keyed hash of 32 characters. Phones are too few for a plain hash to hide one."""
    return _digest(text, _key())


def by_digest(texts: Iterable[str]) -> dict[str, str]:
    key = _key()
    return {_digest(text, key): text for text in texts}


def check() -> None:
    """Refuse unless SECRET_KEY, or one of its fallbacks, is this database's."""
    _unwrap.cache_clear()
    _key()


def rewrap() -> None:
    """Wrap the key with today's SECRET_KEY, after which the fallbacks can be dropped."""
    check()
    WorkspaceKey.objects.update(wrapped=_wrap(_key()))


def create() -> WorkspaceKey:
    """Give a new database its key. One that has a key keeps it."""
    _unwrap.cache_clear()
    fresh = _wrap(secrets.token_bytes(32))
    return WorkspaceKey.objects.get_or_create(pk=1, defaults={"wrapped": fresh})[0]


def _digest(text: str, key: bytes) -> str:
    data = text.encode(errors="surrogatepass")
    return hashlib.blake2b(data, key=key, digest_size=16, person=b"digest").hexdigest()


def _key() -> bytes:
    return _unwrap(settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)


@lru_cache(maxsize=1)
def _unwrap(*secret_keys: str) -> bytes:
    row = WorkspaceKey.objects.first() or create()
    try:
        return MultiFernet([_fernet(key.encode()) for key in secret_keys]).decrypt(row.wrapped)
    except InvalidToken:
        raise Refusal(
            "SECRET_KEY is not the key that this database was set up with. Set the right one, or,"
            " to change keys, put the old one in SECRET_KEY_FALLBACKS."
        ) from None


def _wrap(key: bytes) -> str:
    return _fernet(settings.SECRET_KEY.encode()).encrypt(key).decode()


def _fernet(secret: bytes) -> Fernet:
    derived = hashlib.blake2b(secret, digest_size=32, person=b"fernet").digest()
    return Fernet(base64.urlsafe_b64encode(derived))
