"""The job that Reprise is for, through its commands, at a small size."""

import json
from io import StringIO

from django.core.management import call_command


def run(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out, stderr=StringIO())
    return out.getvalue()


def test_a_weekend_sale_recovers_what_it_can_before_the_offer_ends(shop, sandbox, tmp_path):
    phones = [f"+9190002{n:05}" for n in range(100)]
    customers = tmp_path / "customers.csv"
    customers.write_text("phone,name\n" + "".join(f"{phone},Asha Rao\n" for phone in phones))
    sandbox.withhold(*phones[:3], times=1)
    sandbox.withhold(*phones[3:7], times=None)

    run("contacts", "import", str(customers), "--tag", "customers", "--consent", "checkout")
    run(
        *("campaign", "create", "weekend-sale", "--template", "weekend_sale", "--tag", "customers"),
        *("--param", "1={first_name|there}", "--param", "2=30%"),
        *("--offer-ends", "2027-01-10T23:59+05:30"),
    )
    run("campaign", "launch", "weekend-sale")
    shop.run()
    assert len(sandbox.requests) == 100
    assert "Asha" in str(sandbox.requests[0].body)

    shop.later(hours=23, minutes=58)
    assert len(sandbox.requests) == 100
    lines = run("campaign", "export", "weekend-sale", "--format", "jsonl").splitlines()
    first = json.loads(lines[0])
    assert first.pop("next_attempt_at").startswith("2027-01-09T12:30:")
    assert first == {
        **{"phone": phones[0], "name": "Asha Rao", "outcome": "retry_scheduled", "reason": None},
        **{"error_code": 131049, "attempts": 1, "delivered_at": None, "read_at": None},
    }

    shop.later(minutes=5)
    shop.later(days=5)
    assert len(sandbox.requests) == 107
    assert json.loads(run("campaign", "report", "weekend-sale", "--json")) == {
        "campaign": "weekend-sale",
        "state": "finished",
        "audience": 100,
        "outcomes": {
            **{"queued": 0, "accepted": 0, "delivered": 96, "retry_scheduled": 0, "withheld": 4},
            **{"undeliverable": 0, "experiment": 0, "failed": 0, "skipped": 0, "unknown": 0},
        },
        "reasons": {"withheld": {"offer_ended": 4}},
        **{"withheld_ever": 7, "recovered": 3, "read": 0, "replied": 0, "opted_out": 0},
        "billable": 96,
    }
    assert "4    Withheld\n" in run("campaign", "report", "weekend-sale")
