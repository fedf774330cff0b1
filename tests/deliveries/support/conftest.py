from html import unescape

import pytest
from django.test import Client
from django.urls import reverse
from django.utils.html import strip_tags

from tests.factories.users import UserFactory


class Desk:
    """A signed-in member of staff. Each call gives the text of the page that they end up on."""

    def __init__(self, user):
        self.user, self.client, self.response = user, Client(), None
        self.client.force_login(user)

    def get(self, name, **query):
        return self._text(self.client.get(reverse(f"support:{name}"), query, follow=True))

    def post(self, name, query=None, **data):
        url = reverse(f"support:{name}", query=query)
        return self._text(self.client.post(url, data, follow=True))

    def look_up(self, contact, **query):
        return self.get("person", q=getattr(contact, "phone", contact), **query)

    def _text(self, response):
        assert response.status_code == 200
        self.response = response
        return " ".join(unescape(strip_tags(response.content.decode())).split())


@pytest.fixture
def desk_of(shop, settings):
    settings.TIME_ZONE = "Asia/Kolkata"
    settings.SESSION_COOKIE_AGE = 365 * 24 * 60 * 60
    return lambda role: Desk(UserFactory(role=role))


@pytest.fixture
def desk(desk_of):
    return desk_of("Support")
