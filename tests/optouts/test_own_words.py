"""The default rules on requests in people's own words. All are made up, and model-labelled.

Change the vocabularies for what `tuning.tsv` shows, never for `held-out.tsv`: the docs give its
figures as those of messages that the rules were not fitted to. `pytest -s` prints them.
"""

import csv
from collections import Counter
from pathlib import Path

import pytest

from optouts.keywords.matching import judge
from tests.optouts.test_matching import DEFAULTS


def cases(name):
    with (Path(__file__).parent / "cases" / f"{name}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def action(case):
    verdict = judge(DEFAULTS, case["text"], country=case.get("country", "IN"))
    return str(verdict.action) if verdict else "nothing"


def test_common_replies_do_what_their_table_says():
    assert [case for case in cases("replies") if action(case) != case["result"]] == []


def test_requests_that_once_left_marketing_running_are_stopped_or_held():
    allowed = {"stop": ("opt_out", "review"), "ordinary": ("nothing",)}
    assert [c for c in cases("own-words") if action(c) not in allowed[c["result"]]] == []


@pytest.mark.parametrize("half", ["tuning", "held-out"])
def test_nine_requests_in_ten_are_caught_and_no_ordinary_message_opts_out(half):
    stops, ordinary = (
        Counter(action(case) for case in cases(half) if case["result"] == label)
        for label in ("stop", "ordinary")
    )
    print(f"\n{half}: requests to stop {dict(stops)}, ordinary messages {dict(ordinary)}")
    assert stops["opt_out"] + stops["review"] >= 0.9 * stops.total()
    assert ordinary["opt_out"] == 0
    assert ordinary["review"] <= ordinary.total() / 7
