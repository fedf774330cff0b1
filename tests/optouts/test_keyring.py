import pytest

from core.refusals import Refusal
from optouts import keyring

pytestmark = pytest.mark.django_db


def test_a_secret_is_unreadable_at_rest_and_comes_back_whole():
    stored = keyring.encrypt("made-up tökén")
    assert "made-up" not in stored
    assert keyring.decrypt(stored) == "made-up tökén"
    with pytest.raises(Refusal, match="Enter it again"):
        keyring.decrypt(stored[:-8])


def test_a_key_that_is_not_the_databases_is_refused(settings):
    settings.SECRET_KEY = "another key"
    for act in (keyring.check, keyring.rewrap, lambda: keyring.digest("+919000000001")):
        with pytest.raises(Refusal, match="SECRET_KEY is not"):
            act()


def test_hashes_and_secrets_outlive_a_rotation(settings):
    hashed, stored = keyring.digest("+919000000001"), keyring.encrypt("token")
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "a new key", [settings.SECRET_KEY]
    keyring.rewrap()
    settings.SECRET_KEY_FALLBACKS = []
    assert (keyring.digest("+919000000001"), keyring.decrypt(stored)) == (hashed, "token")
