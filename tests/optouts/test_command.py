import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from optouts import ledger
from optouts.ledger import erasure
from optouts.models import Consent, ConsentEvent
from tests.optouts.stories import ASHA, RAVI, USER_ID, ago, label, says

pytestmark = pytest.mark.django_db


def run(*args):
    call_command("optouts", *args, stdout=(out := StringIO()))
    return out.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(text, *args):
        (path := tmp_path / "old-tool.csv").write_text(text, encoding="utf-8")
        report = json.loads(run("import", str(path), "--json", *args))
        assert (report.pop("id") is None) == ("--dry-run" in args)
        return report

    return load


def test_a_list_is_taken_back_by_the_command_that_its_import_prints(tmp_path):
    (path := tmp_path / "wrong-list.csv").write_text(ASHA)
    advice = run("import", str(path)).splitlines()[-1]
    assert label(ASHA) == "opted_out"
    call_command(*advice.partition("reprise ")[2].split(), stdout=StringIO())
    assert label(ASHA) == "none"


def test_another_tools_list_blocks_the_numbers_as_they_are_dialled(load):
    text = f"554180000001\n5215512345678\n+91 11111 11111\n{USER_ID}\n090000 00001\n+919000000001\n"
    assert load(text, "--region", "in") == {"rows": 6, "added": 5, "already": 1, "rejected": []}
    blocked = ["+5541980000001", "+525512345678", "+911111111111", USER_ID, ASHA]
    assert {standing.own for standing in ledger.standings(blocked).values()} == {"all"}
    assert load(text, "--region", "in")["already"] == 6
    assert ConsentEvent.objects.count() == 5


def test_a_row_that_names_nobody_for_sure_is_reported_and_the_rest_go_in(load):
    report = load(f"Name;Mobile\nAsha;{ASHA}\nRavi;9000000002\nMeera;9.19E+11\nNobody;\n")
    assert [problem["row"] for problem in report["rejected"]] == [3, 4, 5]
    assert "no country code" in report["rejected"][0]["reason"]
    assert label(ASHA) == "opted_out"


def test_someone_whom_the_file_calls_subscribed_is_left_alone(load):
    report = load(f"phone,unsubscribed\n{ASHA},yes\n{RAVI},no\n")
    assert (label(ASHA), label(RAVI)) == ("opted_out", "none")
    assert "has not opted out" in report["rejected"][0]["reason"]


def test_only_a_clear_scope_or_date_narrows_an_opt_out(load):
    says(ASHA, "START", 5)
    says(RAVI, "START", 5)
    rows = [
        f"{ASHA},all,2020-01-31",
        f"{RAVI},offers?,01/02/2020",
        f"{USER_ID},Marketing,2999-01-01",
    ]
    load("\n".join(["phone,scope,opted out at", *rows]))
    assert [s.own for s in ledger.standings([ASHA, RAVI, USER_ID]).values()] == [
        None,
        "all",
        "marketing",
    ]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_export_imports_into_an_empty_workspace_unchanged(load, format):
    says(ASHA, "stop offers", 5)
    ledger.meta_preference(RAVI, stopped=True, at=ago(5))
    says(USER_ID, "stop", 5)
    ledger.meta_preference(USER_ID, stopped=True, at=ago(5))
    erasure.forget("+919000000003")
    before, exported = ledger.standings([ASHA, RAVI, USER_ID]), run("export", "--format", format)
    ConsentEvent.objects.all().delete()
    Consent.objects.all().delete()
    assert load(exported) == {"rows": 3, "added": 3, "already": 0, "rejected": []}
    assert ledger.standings(before) == before


def test_add_says_where_the_person_now_stands():
    assert "is now opted out of marketing" in run("add", "+91 90000-00001", "--scope", "marketing")
    assert "is now opted out of all" in run("add", "919000000001")
    assert "was already opted out of all" in run("add", ASHA, "--scope", "marketing")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["add", "hello"], "not a phone number"),
        (["add", "9000000001"], "no country code"),
        (["add", "9000000001", "--region", "India"], "two-letter"),
        (["import", "no-such-file.csv"], "cannot be opened"),
    ],
)
def test_bad_input_is_refused_with_its_cause(args, cause):
    with pytest.raises(CommandError, match=cause):
        run(*args)


@pytest.mark.parametrize(
    ("text", "cause"), [("", "empty"), ("phone\n9000000001\n", "country code")]
)
def test_a_file_that_opts_nobody_out_is_a_failure(load, text, cause):
    with pytest.raises(CommandError, match=cause):
        load(text)
