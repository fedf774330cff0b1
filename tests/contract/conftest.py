"""Where the contract is checked: the sandbox, unless `--contract` names an operator's settings."""

import tomllib
from contextlib import closing
from dataclasses import dataclass

import pytest

from whatsapp import phones
from whatsapp.client import Account, Client
from whatsapp.providers import PROVIDERS

ACCOUNT_SETTINGS = ("provider", "api_url", "phone_number_id", "account_id", "token")
SETTINGS = (*ACCOUNT_SETTINGS, "to", "template", "language")


@dataclass(frozen=True)
class Target:
    account: Account
    to: str
    template: str
    language: str


def read_target(path):
    """Nothing has a default, so that no request goes anywhere that the operator did not name."""
    __tracebackhide__ = True  # Its locals hold the token.
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        pytest.fail(f"{path} cannot be read: {error}", pytrace=False)
    if missing := [name for name in SETTINGS if not given.get(name)]:
        pytest.fail(f"{path} lacks {', '.join(missing)}.", pytrace=False)
    if given["provider"] not in PROVIDERS:
        pytest.fail(f"The provider is {' or '.join(PROVIDERS)}.", pytrace=False)
    to = str(given["to"])
    if not (to.startswith("+") and to[1:].isdigit() and phones.country(to)):
        pytest.fail('Give `to` as "+" and digits, with the country code.', pytrace=False)
    account = Account(**{name: str(given[name]) for name in ACCOUNT_SETTINGS})
    return Target(account, to, given["template"], given["language"])


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        own = metafunc.config.getoption("contract")
        metafunc.parametrize("target", ["own"] if own else list(PROVIDERS), indirect=True)


@pytest.fixture
def target(request):
    if path := request.config.getoption("contract"):
        return read_target(path)
    sandbox = request.getfixturevalue("sandbox")
    sandbox.number.provider = request.param
    return Target(sandbox.account(), "+919000000001", "hello", "en_US")


@pytest.fixture
def provider(target):
    with closing(Client(target.account)) as client:
        yield client
