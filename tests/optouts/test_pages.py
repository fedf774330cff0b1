import pytest
from django.contrib.admin.models import LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from optouts import ledger
from optouts.ledger import erasure
from optouts.models import Review, Rule
from tests.factories.users import UserFactory
from tests.fixtures.guard import hidden_inputs
from tests.optouts.stories import ASHA, RAVI, ago, agrees, label, says

pytestmark = pytest.mark.django_db
LIST = "/admin/optouts/"
PROOF = f"{LIST}proof/?q=%2B919000000001"


@pytest.fixture
def admin(client):
    client.force_login(UserFactory(role="Admin", username="meera"))
    return client


def listed(client, **query):
    return [row.address for row in client.get(LIST, query, follow=True).context["cl"].result_list]


def test_every_page_needs_its_permission(client):
    client.force_login(UserFactory())
    for path in [
        "",
        "add/",
        "import/",
        "export/",
        "proof/",
        "ledger/",
        "reviews/",
        "reviews/1/",
        "try/",
    ]:
        assert client.get(LIST + path).status_code == client.post(LIST + path).status_code == 403


@pytest.mark.parametrize(
    "typed", ["+55 (41) 98000-0001", "554180000001", "041 98000 0001", "98000"]
)
def test_an_opt_out_is_found_however_its_number_is_typed(admin, typed):
    says("+5541980000001", "SAIR")
    says(ASHA, "STOP")
    assert listed(admin, q=typed) == ["+5541980000001"]


def test_odd_searches_find_nothing_and_break_nothing(admin):
    says(ASHA, "STOP")
    for typed in ["%", "a\x00b", "9" * 500, "<script>x</script>"]:
        assert listed(admin, q=typed, after=typed) == []
        for path in ("proof/", "ledger/", "add/"):
            assert "<script>x" not in admin.get(LIST + path, {"q": typed}, follow=True).text


def test_the_list_counts_by_source_and_by_campaign(admin):
    says(ASHA, "STOP", campaign="sale")
    ledger.record([ledger.LedgerEntry(RAVI, "meta_stop", "meta", at=ago(1), campaign="sale")])
    erasure.forget("+919000000003")
    context = admin.get(LIST, follow=True).context["cl"].model_admin.causes()
    assert dict(context["sources"]) == {"keyword": 1, "meta": 1, "erasure": 1}
    assert context["campaigns"] == [("sale", 2)]
    assert listed(admin, source="meta") == [RAVI]
    assert listed(admin, campaign="sale") == [ASHA, RAVI]
    assert listed(admin, q="+919000000003") == [""]


def test_paging_shows_everyone_once_though_an_import_gives_them_one_time(admin):
    phones = [f"+9190002{n:05}" for n in range(70)]
    upload = SimpleUploadedFile("old.txt", "\n".join([*phones, "oops"]).encode())
    assert "oops" in admin.post(f"{LIST}import/", {"file": upload}, follow=True).text
    first = admin.get(LIST, follow=True).context["cl"].page
    assert sorted([row.address for row in first.rows] + listed(admin, after=first.after)) == phones


def test_adding_and_exporting_are_logged_without_the_number(admin):
    admin.post(f"{LIST}add/", {"phone": "+91 90000 00001", "scope": "all", "note": "Rang us"})
    assert admin.get(f"{LIST}export/").status_code == 302
    assert ASHA.encode() in admin.post(f"{LIST}export/", {"format": "csv"}).getvalue()
    assert ledger.history(ASHA).get().actor == "meera"
    assert LogEntry.objects.count() == 2
    assert "9000000001" not in str(list(LogEntry.objects.values()))


def test_the_proof_says_how_they_agreed_and_when_they_stopped(admin, clock):
    agrees(ASHA, wording="<b>Offers</b> please")
    says(ASHA, "STOP", campaign="sale")
    admin.force_login(UserFactory(role="Support"))
    text = admin.get(f"{LIST}proof/", {"q": "090000 00001"}).text
    assert "imported on 10 Jan 2027, 12:00 UTC, date unknown" in text
    assert "&lt;b&gt;Offers&lt;/b&gt; please" in text
    assert "Stopped all campaigns" in text
    assert "after the campaign sale" in text
    query = {"q": ASHA, "kind": "opt_out", "source": ""}
    entries = admin.get(f"{LIST}ledger/", query, follow=True).context["cl"].result_list
    assert [entry.wording for entry in entries] == ["STOP"]


def test_a_lift_needs_an_admin_a_reason_and_an_unchanged_record(admin):
    says(ASHA, "STOP", 5)
    lift = {**hidden_inputs(admin.get(PROOF)), "own": "on", "reason": "They asked at the till"}
    assert "required" in admin.post(PROOF, {**lift, "reason": " "}).text
    says(ASHA, "STOP", 1)
    stale = admin.post(PROOF, lift)
    assert "is now 2 entries long" in stale.text
    assert "They asked at the till" in stale.text
    assert label(ASHA) == "opted_out"
    admin.post(PROOF, lift | hidden_inputs(stale))
    assert label(ASHA) == "none"
    admin.force_login(UserFactory(role="Support"))
    assert admin.post(PROOF, lift).status_code == 403


def test_support_decides_a_review(client):
    says(ASHA, "stop this <nonsense>")
    client.force_login(UserFactory(role="Support"))
    assert "stop this &lt;nonsense&gt;" in client.get(f"{LIST}reviews/").text
    decide = reverse("optouts:decide", args=[Review.objects.get().pk])
    assert "Choose whether" in client.post(decide, {"decision": "maybe"}, follow=True).text
    client.post(decide, {"decision": "all"})
    assert label(ASHA) == "opted_out"
    assert "Opted out of all campaigns" in client.get(f"{LIST}reviews/?decided=1").text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"phrases": "(stop"}, "do not pair up"),
        ({"action": "opt_in", "match": "anywhere"}, "passing word"),
        ({"action": "help"}, "Write the help"),
        ({"countries": "Brazil"}, "two-letter"),
    ],
)
def test_a_rule_that_would_misfire_is_refused(admin, change, cause):
    rule = {
        "name": "Ours",
        "phrases": "enough",
        "match": "whole",
        "action": "opt_out",
        "scope": "all",
    }
    assert cause in admin.post(f"{LIST}rule/add/", rule | change).text


def test_the_rules_page_warns_when_stop_no_longer_works(admin):
    assert "No rule opts out" not in admin.get(f"{LIST}rule/").text
    Rule.objects.filter(name="English: stop").update(is_active=False)
    assert "No rule opts out" in admin.get(f"{LIST}rule/").text
