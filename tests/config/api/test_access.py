import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from config.api import keys
from config.api.models import KeyScope
from config.api.urls import api as ninja
from deliveries.reports import summary
from tests.factories.campaigns import CampaignFactory

ROUTES = {
    "POST contacts": {"contacts"},
    "POST contacts/bulk": {"contacts"},
    "GET contacts/{phone}": {"read", "contacts"},
    "POST optouts": {"optouts"},
    "GET optouts": {"read", "optouts"},
    "POST optouts/check": {"read", "optouts"},
    "POST optins": {"optins"},
    "POST campaigns": {"campaigns"},
    "GET campaigns": {"read", "campaigns"},
    "GET campaigns/{slug}": {"read", "campaigns"},
    "PATCH campaigns/{slug}": {"campaigns"},
    "POST campaigns/{slug}/launch": {"campaigns"},
    "POST campaigns/{slug}/pause": {"campaigns"},
    "POST campaigns/{slug}/resume": {"campaigns"},
    "POST campaigns/{slug}/cancel": {"campaigns"},
    "GET campaigns/{slug}/preview": {"read", "campaigns"},
    "GET campaigns/{slug}/report": {"read", "campaigns"},
    "GET campaigns/{slug}/proof": {"read", "campaigns"},
    "GET campaigns/{slug}/deliveries": {"read"},
    "POST conversions": {"conversions"},
    "POST events": {"events"},
    "POST events/bulk": {"events"},
}


def test_every_route_is_open_to_its_own_scopes_and_no_others(api_with):
    callers = {scope: api_with(scope) for scope in KeyScope.values}
    routes = [
        (method.upper(), path.removeprefix("/api/v1/"))
        for path, methods in ninja.get_openapi_schema()["paths"].items()
        for method in methods
    ]

    allowed = {
        " ".join(route): {s for s, api in callers.items() if api.call(*route).status_code != 403}
        for route in routes
    }

    assert allowed == ROUTES


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer rp_wrong", "Basic abc", "Bearer é\x00"])
def test_without_a_key_everything_is_401(db, client, header):
    for method, path in map(str.split, [*ROUTES, "GET nowhere"]):
        response = client.generic(method, f"/api/v1/{path}", headers={"Authorization": header})

        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
        assert response.json()["error"]["code"] == "unauthorized"


def test_being_signed_in_to_the_admin_is_no_key(admin_client):
    assert admin_client.get("/api/v1/campaigns").status_code == 401


def test_a_revoked_key_stops_at_once(api):
    api.get("campaigns")
    keys.revoke("tests", api.key)

    api.get("campaigns", 401)


def test_a_key_past_its_rate_waits_for_the_next_minute(api_with, clock):
    api, other = api_with(per_minute=2), api_with(per_minute=2)

    *allowed, refused = (api.call("GET", "campaigns") for _ in range(3))

    assert [response.status_code for response in [*allowed, refused]] == [200, 200, 429]
    assert refused.json()["error"]["code"] == "rate_limited"
    other.get("campaigns")
    clock.shift(int(refused["Retry-After"]))
    api.get("campaigns")


def test_the_rate_holds_across_connections(transactional_db):
    key, _ = keys.issue("tests", "Web shop", per_minute=10)
    now = timezone.now()

    def spend(_):
        try:
            return keys.spend(key, now)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(spend, range(30))) == 10


def test_a_host_whose_clock_is_behind_starts_no_new_count(db, clock):
    key, _ = keys.issue("tests", "Web shop", per_minute=1)
    behind = timezone.now()
    clock.shift(60)

    assert [keys.spend(key, at) for at in (timezone.now(), behind)] == [True, False]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"{", 400, "not valid JSON"),
        (b"[]", 400, "JSON object"),
        (b'{"phone": NaN}', 400, "NaN"),
        (b'{"phone": 1e999999999999999999999}', 400, "not valid JSON"),
        (b'{"phone": "\xff"}', 400, "UTF-8"),
        pytest.param(b"[" * 100_000, 400, "nested", id="deep"),
        pytest.param(b" " * (2 * 1024 * 1024 + 1), 413, "2 MB", id="large"),
        (b"", 422, "body"),
        (b'{"phone": 919000000001}', 422, "phone: Input should be a valid string"),
        (b'{"phone": "+919000000001", "nmae": "Asha"}', 422, "nmae"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause(api, body, status, words):
    assert words in api.post("contacts", body, status)["error"]["message"]


def test_every_error_has_the_same_shape(api, monkeypatch):
    monkeypatch.setattr(summary, "report", lambda campaign: 1 / 0)
    slug = CampaignFactory().slug
    answers = {
        "not_found": api.get("nowhere", 404),
        "method_not_allowed": api.patch("optouts", {}, 405),
        "refused": api.post(f"campaigns/{slug}/pause", status=409),
        "server_error": api.get(f"campaigns/{slug}/report", 500),
    }

    for code, answer in answers.items():
        assert answer == {
            "error": {"code": code, "message": answer["error"]["message"], "fields": []}
        }
    fault = {"field": "limit", "message": "Input should be less than or equal to 1000"}
    assert api.get("campaigns", 422, limit=1001) == {
        "error": {"code": "invalid", "message": f"limit: {fault['message']}", "fields": [fault]}
    }


def test_the_docs_need_no_key_and_name_no_other_host(db, client):
    assert client.get("/api/v1/openapi.json").json()["info"]["title"] == "Reprise API"
    assert not re.search(r"//\w", client.get("/api/v1/docs").text)
