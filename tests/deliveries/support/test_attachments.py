from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from core import clock
from deliveries import worker
from deliveries.housekeeping import chores, erasure
from deliveries.inbox import applying, attachments, parts
from deliveries.models import Assignment, Attachment, Reply, Webhook
from deliveries.pages.support.attachments import byte_range
from optouts import ledger
from tests.deliveries.support.test_replies import PHONE, opened, press, rows, write
from whatsapp.events import Ad, File, Message, Place

SAMPLES = Path(__file__).parents[2] / "campaigns" / "samples"
PHOTO = (SAMPLES / "rgb.jpg").read_bytes()


def send(shop, kind="image", content_type="image/jpeg", data=PHOTO, number=None, **more):
    shop.sandbox.person(PHONE, number).send_file(kind, content_type, data, **more)
    shop.run()
    return Attachment.objects.latest("pk")


def fetch(desk, file, **headers):
    return desk.client.get(reverse("support:attachment", args=[file.pk]), headers=headers)


def attach(desk, name="label.jpg", data=PHOTO, text=""):
    return press(desk, "answer", text=text, file=SimpleUploadedFile(name, data))


@pytest.mark.parametrize("format", [None, "v1", "v2", "raw"])
def test_a_photo_is_fetched_from_either_provider_and_shown_with_its_caption(desk, shop, format):
    number = format and shop.sandbox.add_number(provider="kapso", kapso_format=format)
    shop.sandbox.connect(number)
    file = send(shop, number=number, caption="It came broken")
    assert "It came broken" in opened(desk)
    assert f'<img src="/admin/support/replies/files/{file.pk}/"' in desk.response.text
    assert fetch(desk, file).content == PHOTO


@pytest.mark.parametrize(
    ("kind", "content_type", "tag"),
    [
        ("audio", "audio/ogg; codecs=opus", "<audio"),
        ("video", "video/mp4", "<video"),
        ("sticker", "image/webp", "is-sticker"),
        ("document", "application/pdf", "?download"),
    ],
)
def test_each_kind_shows_in_the_inbox_and_on_their_page(desk, shop, kind, content_type, tag):
    send(shop, kind, content_type)
    opened(desk)
    assert tag in desk.response.text
    desk.look_up(PHONE)
    assert tag in desk.response.text


def test_a_location_is_shown_and_its_name_is_not_heard_as_a_stop(desk, shop):
    shop.sandbox.person(PHONE).send_location(12.9, -77.6, "Stop", "1 Road")
    shop.run()
    assert "Stop1 Road" in opened(desk)
    assert "query=12.900000,-77.600000" in desk.response.text
    assert not ledger.standing(PHONE).scope


def test_a_caption_is_heard_by_the_opt_out_rules(shop):
    send(shop, caption="STOP")
    assert ledger.standing(PHONE).scope == "all"


@pytest.mark.parametrize("content_type", ["text/html", "image/svg+xml", "application/pdf", ""])
def test_what_a_browser_could_run_is_only_ever_a_download(desk, shop, content_type):
    name = '../a"\r\n\u202egpj.html'
    response = fetch(desk, send(shop, "document", content_type, b"<script>", filename=name))
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"] == 'attachment; filename="a\\"gpj.html"'
    assert response["Content-Security-Policy"].startswith("sandbox;")
    assert response["X-Content-Type-Options"] == "nosniff"


def test_only_those_who_may_read_the_conversation_get_its_files(desk_of, shop, client):
    file, marketer = send(shop), desk_of("Marketer")
    assert fetch(marketer, file).status_code == 403
    marketer.look_up(PHONE)
    assert "/files/" not in marketer.response.text
    assert client.get(reverse("support:attachment", args=[file.pk])).status_code == 302


def test_a_player_gets_the_part_that_it_asks_for(desk, shop):
    file = send(shop, "audio", "audio/ogg", b"01\x003456789")
    part = fetch(desk, file, Range="bytes=1-4")
    assert (part.status_code, part.content) == (206, b"1\x0034")
    assert part["Content-Range"] == "bytes 1-4/10"
    assert fetch(desk, file, Range="bytes=10-").status_code == 416


@pytest.mark.parametrize(
    ("header", "span"),
    [
        ("bytes=0-", range(10)),
        ("bytes=8-99", range(8, 10)),
        ("bytes=-3", range(7, 10)),
        ("bytes=-99", range(10)),
        ("bytes=-0", range(0)),
        *((odd, None) for odd in ("", "bytes=5-2", "bytes=0-1,4-5", "bytes=-", "lines=1-2")),
    ],
)
def test_ranges(header, span):
    assert byte_range(header, 10) == span


def test_a_file_over_the_limit_says_so_and_is_never_downloaded(desk, shop, monkeypatch):
    monkeypatch.setattr(Attachment, "LARGEST", 100)
    file = send(shop)
    assert "Photo. It is over 25 MB" in opened(desk)
    assert "GET download" not in shop.sandbox.calls
    assert fetch(desk, file).status_code == 404


def test_a_fetch_that_fails_says_so_and_is_tried_again(desk, shop):
    shop.sandbox.script(management=True, status=503, times=1)
    send(shop)
    assert "we will try again. The provider answered HTTP 503" in opened(desk)
    shop.later(minutes=1)
    assert Attachment.objects.get().state == "kept"


def test_it_is_given_up_once_whatsapp_has_forgotten_it(desk, shop):
    shop.sandbox.person(PHONE).send_file("image", "image/jpeg", PHOTO)
    shop.later(days=8)
    assert "It could not be fetched. WhatsApp no longer has it." in opened(desk)
    assert Attachment.objects.get().due_at is None


def test_a_download_that_hangs_holds_up_no_send(shop):
    shop.person()
    shop.launch()
    shop.sandbox.person(PHONE).send_file("image", "image/jpeg", PHOTO)
    shop.hear()
    shop.sandbox.script(management=True, hang=True, times=1)
    states = []

    def release_once_sent():
        if shop.sandbox.requests and "GET number" in shop.sandbox.calls:
            states.append(Attachment.objects.get().state)
            shop.sandbox.release()

    shop.sandbox.calls.clear()
    worker.Worker(release_once_sent).work()
    assert (states[0], Attachment.objects.get().state) == ("waiting", "kept")


def test_erasure_removes_their_files_and_ours_and_one_on_its_way(desk, shop):
    send(shop)
    attach(desk)
    shop.run()
    shop.sandbox.person(PHONE).send_file("image", "image/jpeg", PHOTO)
    shop.hear()
    applying.apply_batch()
    assert attachments.start_next(clock.now())
    erasure.erase(PHONE, "tests")
    shop.run()
    assert not Attachment.objects.exists()
    assert not Assignment.objects.exists()


def test_files_go_when_they_are_old_or_there_are_too_many(desk, shop, monkeypatch):
    monkeypatch.setattr(Attachment, "MOST_IN_ALL", len(PHOTO))
    for days in (90, 1, 1):
        send(shop)
        shop.wait(days=days)
    while chores.do_occasional():
        pass
    assert [bytes(one.data) for one in Attachment.objects.order_by("pk")] == [b"", b"", PHOTO]
    text = opened(desk)
    assert "deleted after 90 days" in text
    assert "to make room" in text


def test_a_message_keeps_its_file_place_and_ad_when_a_large_body_is_cut():
    message = Message("1", "wamid.1", phone=PHONE, ad=Ad("7"), file=File("8"), place=Place(1, 2))
    [part] = parts.cut(Webhook(received_at=clock.now()), [message])
    assert parts.events_in(part) == [message]


def test_each_attachment_goes_once_even_if_it_is_throttled(desk, shop):
    write(shop, "Show me")
    shop.sandbox.script(error=130429, times=1)
    attach(desk)
    assert "already been sent" in attach(desk)
    attach(desk, "Bill.pdf", b"%PDF-1.4", "Your bill")
    shop.run()
    shop.later(minutes=5)
    sent = {request.body["type"]: request.body for request in shop.sandbox.taken}
    assert len(shop.sandbox.taken) == len(sent) == 2
    assert (
        sent["document"]["document"].items()
        > {"filename": "Bill.pdf", "caption": "Your bill"}.items()
    )
    assert [one.attempt.state for one in Attachment.objects.all()] == ["delivered"] * 2


@pytest.mark.parametrize(
    ("data", "text", "why"),
    [
        (b"MZ", "Here", "is not a JPEG, PNG, MP4 or PDF"),
        (b"", "Here", "is empty"),
        ((SAMPLES / "cmyk.jpg").read_bytes(), "Here", "CMYK"),
        (PHOTO, "x" * 1025, "1,024 characters with a file"),
    ],
    ids=["program", "empty", "for print", "long caption"],
)
def test_a_file_that_cannot_go_is_refused_and_the_text_is_kept(desk, shop, data, text, why):
    write(shop, "Show me")
    page = attach(desk, data=data, text=text)
    assert why in page
    assert text in page
    assert rows(desk)
    assert not Attachment.objects.exists()


def test_an_upload_that_fails_sends_nothing(desk, shop):
    write(shop, "Show me")
    shop.sandbox.script(management=True, status=503, times=1)
    assert "WhatsApp did not take label.jpg" in attach(desk)
    assert Reply.objects.get().handled_at is None
