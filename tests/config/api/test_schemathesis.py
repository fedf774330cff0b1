"""A short, seeded run. docs/api.md has the command for a long one."""

import subprocess
import sys
from pathlib import Path

from config.api import keys
from config.api.models import KeyScope
from tests.factories.campaigns import CampaignFactory
from tests.factories.contacts import ContactFactory

CONFIG = Path(__file__).with_name("schemathesis.toml")


def test_the_api_keeps_to_its_own_schema(live_server, tmp_path):
    campaign = CampaignFactory(slug="weekend-sale", template__name="weekend_sale")
    ContactFactory(phone="+919000000001", tags=[campaign.tag])
    _, secret = keys.issue("tests", "Schemathesis", KeyScope.values, keys.MOST_PER_MINUTE)

    run = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "--config-file", CONFIG, "run"),
            *(f"{live_server.url}/api/v1/openapi.json", "-H", f"Authorization: Bearer {secret}"),
            *("--phases", "examples,fuzzing", "--max-examples", "6", "--seed", "1"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )

    assert run.returncode == 0, run.stdout + run.stderr
