import gc
import pkgutil
from pathlib import Path

import factory.random
import pytest
from hypothesis import settings

from tests import fixtures

pytest_plugins = [
    module.name for module in pkgutil.iter_modules(fixtures.__path__, "tests.fixtures.")
]
pytest.register_assert_rewrite(*pytest_plugins)  # Now, since one of them imports another.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    help = "Settings that point tests/contract at your own account. See docs/providers.md."
    parser.addoption("--contract", type=Path, metavar="FILE", help=help)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a test of real processes mostly waits."""
    return (yield) + 1


def pytest_collection_finish():
    gc.freeze()  # Or each search for garbage would go through every module and test again.


@pytest.fixture(autouse=True)
def _seeded_factories():
    factory.random.reseed_random("reprise")
    # The sandbox decides a person's fate by their phone, which must not hang on what ran before.
    for model_factory in factory.django.DjangoModelFactory.__subclasses__():
        model_factory.reset_sequence(force=True)
