import pytest

from campaigns import editing
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory


@pytest.fixture(autouse=True)
def _database(db):
    """Nearly every test here reads or writes rows."""


@pytest.fixture
def number(sandbox):
    return sandbox.connect()


@pytest.fixture
def asha():
    return ContactFactory(name="Asha Rao", fields={"city": "Pune"}, tags=["vip"])


@pytest.fixture
def draft(number, asha):
    """`draft(template, params)`: a campaign to Asha from the sandbox's number, at any hour."""

    def draft(template="winter_sale", params=None, **options):
        params = {"first_name": "{first_name}"} if params is None else params
        options = {"slug": "sale", "language": "en_US", "tag": "vip", "own_hours": True, **options}
        return editing.create("test", template=template, params=params, **options)

    return draft


@pytest.fixture
def as_role(client):
    def as_role(role):
        client.force_login(UserFactory(role=role))
        return client

    return as_role
