"""One long walk, since filling the demo is most of the cost."""

import json
import re

import pytest
import requests
from playwright.sync_api import expect

from tests.fixtures.browser import fill_login
from tests.fixtures.workspace import free_port, wait_for

IN_DEMO = {"DJANGO_SETTINGS_MODULE": "config.demo.settings"}
ASHA = "/admin/support/person/?q=919000000001"
FACTS = """
import json
from django.conf import settings
from campaigns.numbers import connections
from deliveries.reports.preview import preview
from core import clock
from core.refusals import Refusal
try:
    connections.connect("tests", phone_number_id="1", account_id="1", api_url="http://127.0.0.1:%d/v25.0")
except Refusal as refusal:
    refused = str(refusal)
print(json.dumps({
    "states": sorted(set(Campaign.objects.values_list("state", flat=True))),
    "outcomes": sorted(set(Delivery.objects.values_list("outcome", flat=True))),
    "draft": preview(Campaign.objects.get(state="draft"), clock.now()).as_json(),
    "triggered": sorted(set(Delivery.objects.exclude(triggered_at=None).exclude(converted_at=None)
        .filter(outcome="delivered").values_list("campaign__slug", flat=True))),
    "stops": Consent.objects.opted_out().count(),
    "key": settings.SECRET_KEY,
    "email": settings.EMAIL_BACKEND,
    "refused": refused,
}))
"""


def start(workspace, port):
    demo = workspace.start("demo", "--port", port)

    def is_ready():
        assert demo.poll() is None, demo.output
        return "is ready" in demo.output

    wait_for(is_ready, "the demo", patience=300)
    return demo


@pytest.mark.packaged
def test_a_newcomer_watches_a_retry_recover_a_message(new_workspace, open_page):
    workspace = new_workspace(migrated=False)
    real = workspace.folder / "real.sqlite3"
    (workspace.folder / ".env").write_text("EMAIL_URL=consolemail://\n")
    workspace.env |= {"DATABASE_URL": f"sqlite:///{real}", "SECRET_KEY": "the-real-key-" * 5}
    workspace.env.pop("EMAIL_URL", None)

    demo = start(workspace, workspace.port)
    assert f"{workspace.url}/" in demo.output
    logins = dict(re.findall(r"username: (\w+) +password: (\w+)", demo.output))
    assert list(logins) == ["marketer", "support", "admin"]
    assert "already running" in workspace.refused("demo", "--port", free_port())
    for path in ("/admin/login/", "/no-such-page/"):
        assert "Simulated." in requests.get(workspace.url + path, timeout=30).text

    facts = json.loads(workspace.python(FACTS % workspace.port, **IN_DEMO))
    assert facts["states"] == ["draft", "finished", "running", "scheduled"]
    assert {"failed", "retry_scheduled", "undeliverable", "unknown"} < set(facts["outcomes"])
    assert facts["triggered"] == ["abandoned-cart", "club-welcome"]
    assert facts["stops"]
    assert facts["draft"]["expected_withheld"]
    assert facts["draft"]["sendable"]
    assert not facts["draft"]["waiting"]
    assert "only to its own sandbox" in facts["refused"]
    assert "real" not in facts["key"]
    assert "dummy" in facts["email"]

    page = fill_login(open_page(workspace.url), "support", logins["support"])
    page.goto(ASHA)
    answer = page.locator("details[open]")
    expect(answer).to_contain_text("We will try again on")
    page.get_by_role("button", name="Skip a day").click()
    expect(page.get_by_text("retries came due")).to_be_visible(timeout=30_000)
    wait_for(lambda: page.goto(ASHA) and "our first retry reached Asha" in answer.inner_text())
    assert workspace.status("/healthz/workers") == 200
    recovered = answer.inner_text().partition(" IST")[0]
    page.goto("about:blank")
    assert demo.stop() == 0
    assert "Traceback" not in demo.output

    port = free_port()
    assert "Simulating" not in start(workspace, port).output
    page.goto(f"http://127.0.0.1:{port}{ASHA}")
    expect(answer).to_contain_text(recovered)
    page.goto(f"http://127.0.0.1:{port}/admin/support/failures/list/?code=130403")
    blocked = page.locator("tbody a").last.get_attribute("href")
    page.get_by_label("This page").check()
    page.get_by_role("button", name="Send again").click()
    expect(page.get_by_text("will go again")).to_be_visible()

    def was_taken():
        page.goto(f"http://127.0.0.1:{port}{blocked}")
        return "Resend of" in page.inner_text("#timeline") and "wamid." in answer.inner_text()

    wait_for(was_taken, "the new sandbox to take a message")

    assert not real.exists()
    assert [path.name for path in workspace.home.iterdir()] == ["demo"]
