"""What is stored is limited however it arrives, and all of it exports and imports back."""

import io
import json
from datetime import UTC, datetime

import openpyxl
import pytest
from django.core.management import call_command

import spreadsheets
from contacts import limits, tagging
from contacts.models import Contact, Tag
from core.refusals import Refusal
from optouts import ledger
from optouts.models import Scope, Source
from tests.contacts.imports.test_exports import empty_the_workspace, export, state
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory
from tests.spreadsheets.files import table

pytestmark = pytest.mark.django_db
ASHA, RAVI = "+919000000001", "+919000000002"


def lines(*people):
    return "".join(json.dumps(person) + "\n" for person in people)


def fields(prefix, count, value="x"):
    return {f"{prefix}_{n}": value for n in range(count)}


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({"fields": fields("a", 500)}, {"fields": fields("b", 1)}, "500 fields"),
        ({"fields": fields("a", 4, "x" * 20_000)}, {"fields": {"b": "x" * 20_000}}, "100,000"),
        ({"tags": [*fields("a", 300)]}, {"tags": ["b"]}, "300 tags"),
    ],
)
def test_a_row_that_would_overfill_a_contact_is_rejected_but_its_opt_out_counts(
    run_import, first, second, cause
):
    assert not run_import(lines({"phone": ASHA, **first}))["rejected"]
    before = state()[ASHA]
    result = run_import(lines({"phone": ASHA, "consent": "opted_out", **second}, {"phone": RAVI}))
    assert (result["created"], cause in result["rejected"][0]["reason"]) == (1, True)
    assert [state()[ASHA][key] for key in ("fields", "tags")] == [before["fields"], before["tags"]]
    assert ledger.standing(ASHA).scope


def test_different_fields_and_tags_are_limited_until_some_fall_out_of_use(run_import, monkeypatch):
    monkeypatch.setattr(limits, "MOST_FIELD_NAMES", 2)
    monkeypatch.setattr(limits, "MOST_TAG_NAMES", 1)
    run_import(lines({"phone": ASHA, "fields": fields("a", 2), "tags": ["vip"]}))
    more = [{"fields": {"city": "Pune"}}, {"tags": ["new"]}, {"tags": ["VIP"]}]
    rejected = run_import(lines(*({"phone": RAVI, **each} for each in more)))["rejected"]
    assert [row["row"] for row in rejected] == [1, 2]
    with pytest.raises(Refusal, match="no room for a new tag"):
        tagging.named("new")

    Contact.objects.update(fields={})
    limits.free_field_names()
    assert not run_import(lines({"phone": RAVI, **more[0]}))["rejected"]


def test_tagging_a_list_leaves_out_those_who_are_full_and_says_so(monkeypatch):
    monkeypatch.setattr(limits, "MOST_TAGS", 1)
    ids = [ContactFactory(tags=["old"]).pk, ContactFactory().pk]
    change = tagging.AddTag(tagging.named("new").pk)
    assert "to 1 person. Left out 1 person" in change.finish(UserFactory(), change.apply(ids))
    assert Tag.objects.get(name="new").contacts.get().pk == ids[1]


@pytest.mark.parametrize("format", spreadsheets.FORMATS)
def test_the_most_that_can_be_stored_exports_and_imports_back(run_import, format):
    tags = [f"{n:0100}" for n in range(limits.MOST_TAGS)]
    long = fields("a", 496) | fields("long", 4, ";=" * 10_000)
    people = [
        {"phone": ASHA, "fields": long, "tags": tags},
        {"phone": RAVI, "fields": fields("b", 500)},
    ]
    assert not run_import(lines(*people))["rejected"]
    before, file = state(), export(format)
    empty_the_workspace()
    run_import(file)
    assert state() == before


@pytest.mark.parametrize("format", spreadsheets.FORMATS)
def test_a_pages_exports_import_back(run_import, client, settings, tmp_path, format):
    settings.TIME_ZONE = "America/New_York"
    # The second is in the hour that New York's clocks repeat.
    for at in (
        datetime(2024, 1, 31, 9, 30, 7, tzinfo=UTC),
        datetime(2024, 11, 3, 6, 30, tzinfo=UTC),
    ):
        stopped, agreed = ContactFactory.create_batch(2, no_consent=True)
        ledger.opt_out(stopped.phone, scope=Scope.MARKETING, source=Source.KEYWORD, at=at)
        ledger.opt_in(agreed.phone, source=Source.API, origin="app", wording="Yes", at=at)
    ledger.meta_preference(RAVI, stopped=True, at=at)
    client.force_login(UserFactory(role="Admin"))
    contacts, opt_outs = (
        client.post(f"/admin/{app}/export/", {"format": format}).getvalue()
        for app in ("contacts", "optouts")
    )
    before = state()
    empty_the_workspace()
    (path := tmp_path / "opt-outs").write_bytes(opt_outs)
    call_command("optouts", "import", str(path), stdout=io.StringIO())
    assert (ledger.standing(RAVI).meta, ledger.standing(stopped.phone).scope) == (True, "marketing")
    run_import(contacts, region=None)
    assert state() == before


def test_a_small_workbook_that_repeats_a_long_text_is_refused():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for _ in range(100):
        book.active.append([ASHA, *["x" * 19_000] * 20])
    book.save(file)
    with pytest.raises(spreadsheets.BadFile, match="expands to more than"):
        table(file.getvalue())
