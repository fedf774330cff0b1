"""Pure functions on strings. Nothing here looks up a name or opens a connection."""

from datetime import UTC, datetime, timedelta

import pytest

from core.outbox import retries
from core.outbox.addresses import Target, is_public, parse
from core.outbox.retries import Answer
from core.refusals import Refusal

NOW = datetime(2027, 1, 8, tzinfo=UTC)
PRIVATE = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
    *("100.64.0.1", "192.0.0.100", "224.0.0.1", "255.255.255.255"),
    *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "2001::1"),
    *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
]


@pytest.mark.parametrize("address", PRIVATE)
def test_a_private_address_is_known_in_every_form(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"])
def test_a_public_address(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "host",
    [
        *("localhost", "LOCALHOST.", "shop.localhost", "crm.internal", "127.0.0.1.", "[::1]"),
        *("2130706433", "0x7f.1", "017700000001", "127.1", "１２７.0.0.1", "[::ffff:7f00:1]"),
    ],
)
def test_a_private_host_is_refused_unless_allowed(host):
    with pytest.raises(Refusal, match=r"private address.*WEBHOOKS_ALLOW_PRIVATE"):
        parse(f"https://{host}/", allow_private=False)
    assert not parse(f"http://{host}/", allow_private=True).is_secure


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://shop.example/", "must start with https"),
        ("https://me:pw@shop.example/", "name and password"),
        ("https://shop.example/" + "a" * 2000, "2,000 characters"),
        *(
            (url, "whole web address")
            for url in (
                *(
                    "",
                    "shop.example",
                    "ftp://shop.example",
                    "https://",
                    "https://[",
                    "https://a..b",
                ),
                *("https://shop.example:0", "https://shop.example:99999", "https://a\\b.example"),
                *("https://shop.example/a b", "https://shop.example/\r\nX: 1", "https://a/\0"),
            )
        ),
    ],
)
def test_a_bad_address_is_refused_with_its_cause(url, cause):
    with pytest.raises(Refusal, match=cause):
        parse(url, allow_private=False)


def test_an_address_in_any_script_is_put_in_the_form_that_http_takes():
    assert parse("https://Bücher.example/é%20?a=1#top", allow_private=False) == Target(
        True, "xn--bcher-kva.example", 443, "/%C3%A9%20?a=1"
    )


def test_an_event_is_tried_ten_times_in_a_little_over_three_days():
    tries = [NOW]
    while at := retries.next_try(len(tries), Answer(500), tries[-1], chance=0):
        tries.append(at)

    assert len(tries) == 10
    assert timedelta(hours=72) < tries[-1] - NOW < timedelta(hours=80)


@pytest.mark.parametrize(
    ("answers", "failing_for", "seconds"),
    [
        ([Answer(200)], 0, 0),
        ([Answer(500)], 1000, 0),
        ([Answer(500)] * 20, 0, 5),
        ([Answer(200), Answer(429)], 0, 5),
        ([Answer(error="Refused.")], 100, 100),
        ([Answer(error="Refused.")], 9000, 300),
        ([Answer(503, retry_after=timedelta(hours=1))], 0, 3600),
    ],
)
def test_an_endpoint_rests_only_when_the_trouble_is_its_own(answers, failing_for, seconds):
    assert retries.rest(answers, timedelta(seconds=failing_for)) == timedelta(seconds=seconds)
