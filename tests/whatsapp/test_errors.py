from pathlib import Path

import pytest

from whatsapp.errors import TABLE, Action, Owner, explain
from whatsapp.errors.table import DROPPED_AFTER_HOLD, NO_CODE, UNLISTED

PAGE = Path(__file__).parents[2] / "docs" / "error-codes.md"


@pytest.mark.parametrize(
    ("codes", "action"),
    [
        ([131049], Action.WITHHOLD),
        ([131050], Action.OPT_OUT),
        ([130472], Action.EXPERIMENT),
        ([131026], Action.UNDELIVERABLE),
        ([130429], Action.THROTTLE),
        ([2, 4, 80007, 131016, 131057], Action.BACK_OFF),
        ([131056, 134101], Action.WAIT),
        ([1, 131000], Action.TRY_AGAIN),
        ([100, 132012, 135000, 131047, 1026, 987654, None], Action.BAD_REQUEST),
        ([132000, 132001, 132015, 134102], Action.PAUSE_CAMPAIGN),
        ([0, 190, 200, 299, 368, 131042, 131048], Action.PAUSE_NUMBER),
        ([130403, 131021], Action.FAIL),
    ],
)
def test_each_code_has_its_action(codes, action):
    assert {explain(code).action for code in codes} == {action}


def test_only_a_legacy_number_reads_the_old_codes_as_the_limit():
    assert explain(1026, legacy=True) == explain(131026, legacy=True) == explain(131049)
    assert explain(131050, legacy=True).action is Action.OPT_OUT


def test_a_held_message_that_is_dropped_pauses_the_number():
    assert explain(135000, after_hold=True).action is Action.PAUSE_NUMBER
    assert explain(132015, after_hold=True).action is Action.PAUSE_CAMPAIGN


def test_a_new_token_mends_a_token_error_but_not_a_payment_problem():
    assert explain(190).credentials
    assert not explain(131042).credentials


def test_no_code_is_listed_twice():
    codes = [code for codes, _ in TABLE for code in codes]
    assert len(codes) == len(set(codes))


def test_whatever_time_mends_says_how_long_to_wait():
    assert all(meaning.wait for _, meaning in TABLE if meaning.owner is Owner.RETRY)


def documented_rows():
    every_permission = ", ".join(map(str, range(200, 300)))
    rows = [
        (", ".join(map(str, codes)).replace(every_permission, "200 to 299"), meaning)
        for codes, meaning in TABLE
    ]
    rows += [
        ("135000, after a hold", DROPPED_AFTER_HOLD),
        ("423, with `Retry-After`", explain(423, deferred=True)),
    ]
    rows += [("Any other", UNLISTED), ("None", NO_CODE)]
    return [f"| {codes} | {m.meaning} | {m.advice} | `{m.action}` |" for codes, m in rows]


def test_the_docs_show_the_table():
    lines = PAGE.read_text(encoding="utf-8").partition("## Codes")[2].splitlines()
    assert [line for line in lines if line.endswith("` |")] == documented_rows()
