import io
import json

import pytest
from django.core.management import call_command


@pytest.fixture
def run_import(db, tmp_path):
    """Imports text or bytes by the command, in India unless told otherwise, and gives its JSON."""

    def run_import(content, *options, region="IN"):
        path = tmp_path / "people.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        out, options = io.StringIO(), [*options, *(["--region", region] if region else [])]
        call_command(
            "contacts", "import", path, "--json", *options, stdout=out, stderr=io.StringIO()
        )
        result = json.loads(out.getvalue())
        saved = result["created"] + result["updated"] + result["duplicates"]
        assert saved + len(result["rejected"]) == result["rows"]
        return result

    return run_import
