import re
from datetime import timedelta
from io import BytesIO

import pytest
from django.utils import timezone

from campaigns import editing, states
from campaigns.messages import media
from campaigns.messages.composer import Composer
from campaigns.models import Media
from core.refusals import Refusal
from deliveries.worker import work
from tests.campaigns.files import JPEG, MP4, PDF, PNG, sample
from tests.factories.contacts import ContactFactory

NAME = {"1": "{first_name}"}


def header(name, data):
    return {"header": media.read(name, BytesIO(data))}


def header_of(request):
    return request.body["template"]["components"][0]["parameters"][0]


@pytest.mark.parametrize(
    ("template", "name", "data", "kind"),
    [
        ("catalogue", "Winter list.pdf", PDF, "document"),
        ("new_arrivals", "coats.png", PNG, "image"),
        ("new_arrivals", "coats.jpg", JPEG, "image"),
        ("behind_the_scenes", "making.mp4", MP4, "video"),
    ],
)
def test_a_file_is_uploaded_once_and_sent_by_its_id(sandbox, draft, template, name, data, kind):
    ContactFactory(tags=["vip"])
    states.launch(draft(template, NAME, files=header(name, data)), "test")

    work()

    assert len(sandbox.uploads) == 1
    first, second = map(header_of, sandbox.taken)
    assert first == second
    assert first[kind].get("filename") == (name if kind == "document" else None)


def test_a_jpeg_is_refused_for_a_document_header_whatever_it_is_called(draft):
    campaign = draft("catalogue", NAME, files=header("list.pdf", JPEG))

    with pytest.raises(Refusal, match=r"takes PDF.*JPEG"):
        states.launch(campaign, "test")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a JPEG"),
        (b"<svg onload=alert(1)>", "not a JPEG"),
        (b"\x00\x00\x00\x18ftypheic", "not a JPEG"),
        (JPEG + bytes(5 * 2**20), "up to 5 MB"),
    ],
    ids=["empty", "svg", "heic", "large"],
)
def test_a_file_that_whatsapp_would_not_take_is_refused(data, cause):
    with pytest.raises(Refusal, match=cause):
        header("picture.jpg", data)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("print.jpg", sample("cmyk.jpg"), "is in CMYK"),
        # As Photoshop writes CMYK.
        (
            "ycck.jpg",
            re.sub(rb"(Adobe.{6}).", b"\\g<1>\x02", sample("cmyk.jpg"), count=1),
            "is in CMYK",
        ),
        ("deep.png", sample("16-bit.png"), "has 16-bit colour"),
        ("phone.mp4", sample("h265.mp4"), "has HEVC video"),
        ("dolby.mp4", sample("h264-ac3.mp4"), "has AC-3 sound"),
        ("dubbed.mp4", sample("h264-two-sounds.mp4"), "has 2 sound tracks"),
        ("jingle.mp4", sample("sound-only.mp4"), "has sound but no video"),
        ("half.mp4", MP4[:600], "is cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stored_file_that_meta_would_fail_stops_the_launch(draft, name, data, cause):
    template = "behind_the_scenes" if name.endswith(".mp4") else "new_arrivals"
    campaign = draft(template, NAME, files=header(name, data))

    with pytest.raises(Refusal, match=f"{name} {cause}"):
        states.launch(campaign, "test")


def test_only_the_command_line_may_name_a_path(draft, tmp_path):
    path = tmp_path / "list.pdf"
    path.write_bytes(PDF)
    params = {**NAME, "header": str(path)}

    by_api = draft("catalogue", params, slug="by-api")
    assert not Media.objects.exists()
    with pytest.raises(Refusal, match="https://"):
        states.launch(by_api, "test")

    by_command = draft("catalogue", params, local_files=True)
    path.unlink()
    assert (by_command.params, bytes(Media.objects.get().data)) == (NAME, PDF)
    with pytest.raises(Refusal, match="there is no file"):
        draft("catalogue", params, slug="gone", local_files=True)


def test_a_text_header_is_never_read_as_a_path(draft):
    assert draft("coupon", {"header": __file__}, local_files=True).params == {"header": __file__}


def test_a_failed_upload_holds_the_campaign_says_why_and_is_tried_again(sandbox, draft):
    campaign = states.launch(draft("catalogue", NAME, files=header("a.pdf", PDF)), "test")
    sandbox.script(management=True, status=503, times=1)
    now = timezone.now()

    assert media.upload_next(now)
    assert "could not be uploaded" in Composer(campaign).hold
    assert not media.upload_next(now)

    assert media.upload_next(now + media.TRY_AGAIN_AFTER)
    assert not Composer(campaign).hold


def test_a_file_is_uploaded_again_before_it_expires_while_the_offer_is_on(
    sandbox, draft, asha, time_machine
):
    ends_at = timezone.now() + timedelta(days=40)
    campaign = draft("catalogue", NAME, files=header("a.pdf", PDF), offer_ends_at=ends_at)
    campaign = states.launch(campaign, "test")
    media.upload_next(timezone.now())
    first = Composer(campaign).compose(asha).attachment.id

    time_machine.move_to(timezone.now() + timedelta(days=26))
    assert not Composer(campaign).hold
    assert media.upload_next(timezone.now())
    assert Composer(campaign).compose(asha).attachment.id != first

    assert not media.upload_next(ends_at + timedelta(days=30))


def test_a_replaced_file_is_deleted_unless_a_duplicate_has_it(draft):
    campaign = draft("catalogue", NAME, files=header("a.pdf", PDF))
    editing.duplicate(campaign, "test")

    editing.change(campaign, "test", files=header("b.pdf", PDF))
    editing.change(campaign, "test", files=header("c.pdf", PDF))

    assert sorted(Media.objects.values_list("filename", flat=True)) == ["a.pdf", "c.pdf"]
