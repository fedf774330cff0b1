import json

import pytest

from config.api import keys
from config.api.models import KeyScope


class Api:
    def __init__(self, client, scopes, **options):
        self.client = client
        self.key, self.secret = keys.issue("tests", "Web shop", scopes, **options)

    def call(self, method, path, body=None, **query):
        return self.client.generic(
            method,
            f"/api/v1/{path}",
            body if isinstance(body, bytes) else b"" if body is None else json.dumps(body),
            content_type="application/json",
            headers={"Authorization": f"Bearer {self.secret}"},
            query_params=query or None,
        )

    def get(self, path, status=200, **query):
        return _json(self.call("GET", path, **query), status)

    def post(self, path, body=None, status=200):
        return _json(self.call("POST", path, body), status)

    def patch(self, path, body, status=200):
        return _json(self.call("PATCH", path, body), status)

    def pages(self, path, **query):
        pages = [self.get(path, **query)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(self.get(path, cursor=cursor, **query))
        return pages


def _json(response, status):
    assert response.status_code == status, response.content
    return response.json()


@pytest.fixture
def api_with(db, client):
    return lambda *scopes, **options: Api(client, scopes, **options)


@pytest.fixture
def api(api_with):
    return api_with(*KeyScope.values)
