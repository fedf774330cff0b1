from io import StringIO

import pytest
import segno
from django.core.management import CommandError, call_command
from django.urls import reverse
from playwright.sync_api import expect

from campaigns.models import JoinLink
from contacts.models import Tag
from optouts.models import Intent, Match, Rule
from tests.factories.campaigns import JoinLinkFactory
from tests.factories.users import UserFactory


def create(word, name="Poster", wording="Send me offers"):
    out = StringIO()
    options = ["--word", word, "--wording", wording, "--tag", "club"]
    call_command("joinlink", "create", name, *options, stdout=out)
    return out.getvalue()


@pytest.mark.parametrize(
    ("word", "text"),
    [("JOIN", "JOIN"), (" Tea  & Co ", "Tea%20%26%20Co"), ("Únete", "%C3%9Anete")],
)
def test_the_command_prints_the_link_alone(shop, word, text):
    assert create(word) == f"https://wa.me/918000000001?text={text}\n"
    assert JoinLink.objects.get().tag.name == "club"


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        *(
            (word, "everyday")
            for word in ("Hi", "YES", "ok thanks", "Sí", "हाँ", "1", "🎉", "price?")
        ),
        *((word, "already answers") for word in ("STOP", "Start", "help", "baja", "CLUBE")),
        ("join club!", "join link “Till”"),
        ("deals", "reply word"),
        (" ", "required"),
        ("x" * 61, "at most 60"),
    ],
)
def test_a_word_that_could_be_sent_for_another_reason_is_refused(shop, word, cause):
    JoinLinkFactory(name="Till", word="JOIN CLUB", number=shop.number)
    Rule.objects.create(
        name="Brazil", phrases="clube", match=Match.WHOLE, action=Intent.HELP, countries="BR"
    )
    shop.person()
    shop.draft(reply_words=["DEALS"])

    with pytest.raises(CommandError, match=cause):
        create(word)
    assert not Tag.objects.filter(name="club").exists()


def test_a_link_needs_its_wording_and_a_name_of_its_own(shop):
    create("JOIN")
    with pytest.raises(CommandError, match="Wording"):
        create("JOIN CLUB", name="Till", wording=" ")
    with pytest.raises(CommandError, match="Name already exists"):
        create("JOIN CLUB")


def test_a_marketer_makes_a_link_and_downloads_its_code(sandbox, sign_in, tmp_path):
    sandbox.connect()
    page = sign_in(UserFactory(role="Marketer"))
    page.goto(reverse("admin:campaigns_joinlink_add"))
    for name, text in {
        "name": "Poster",
        "word": "hi",
        "wording": "Offers",
        "tag_name": "club",
    }.items():
        page.fill(f"[name={name}]", text)
    page.click("[name=_save]")
    expect(page.get_by_text("is an everyday word")).to_be_visible()
    page.fill("[name=word]", "JOIN CLUB")
    page.click("[name=_save]")

    url = "https://wa.me/918000000001?text=JOIN%20CLUB"
    expect(page.locator("#join-link")).to_have_text(url)
    with page.expect_download() as download:
        page.get_by_text("Download the QR code").click()
    segno.make_qr(url, error="m").save(tmp_path / "code.png", scale=24, light="white")
    assert download.value.path().read_bytes() == (tmp_path / "code.png").read_bytes()

    page.fill("[name=tag_name]", "members")
    page.click("[name=_save]")
    expect(page.locator("#result_list")).to_contain_text("members")
    assert JoinLink.objects.get().url == url
