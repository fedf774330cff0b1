import re
from decimal import Decimal
from html import unescape

import pytest
from django.contrib.messages import get_messages
from django.core.cache import cache
from django.test import Client

from campaigns.models import Price
from optouts import ledger
from optouts.models import Scope, Source
from tests.factories.users import UserFactory

FIGURE = re.compile(r'href="([^"]+)" data-count="(\d+)"')


class Marketer(Client):
    def text(self, url, **options):
        """What the page says, with its markup gone."""
        response = self.get(url, follow=True, **options)
        assert response.status_code == 200
        html = re.sub(r"(?s)<(script|style).*?</\1>", "", response.text)
        return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())

    def press(self, url, **data):
        """Post, and return what the next page says about it."""
        response = self.post(url, data, follow=True)
        assert response.status_code == 200
        return " ".join(map(str, get_messages(response.context["request"])))

    def figures(self, url):
        html = self.get(url, follow=True).text
        return {unescape(href): int(count) for href, count in FIGURE.findall(html)}

    def rows(self, url):
        """Every row of a list, through all of its pages."""
        page = self.get(url).context["page"]
        rows = list(page.rows)
        while page.after:
            page = self.get(f"{url}&after={page.after}").context["page"]
            rows += page.rows
        return rows


@pytest.fixture(autouse=True)
def _in_india_with_nothing_counted(settings):
    settings.TIME_ZONE = "Asia/Kolkata"
    settings.SESSION_COOKIE_AGE = 365 * 24 * 3600  # The tests let weeks go by.
    cache.clear()


@pytest.fixture
def marketer(db, clock):
    client = Marketer()
    client.force_login(UserFactory(role="Marketer"))
    return client


@pytest.fixture
def sale(shop):
    """A day after a send to ten people, of whom three were withheld and two since recovered."""
    Price.objects.create(country="IN", amount=Decimal("0.50"))
    reader, writer, leaver, lucky, lucky_too, unlucky, dead, broken, gone, _ = shop.people(10)
    ledger.opt_out(gone.phone, scope=Scope.ALL, source=Source.STAFF)
    shop.sandbox.withhold(lucky.phone, lucky_too.phone, times=1)
    shop.sandbox.withhold(unlucky.phone, times=None)
    shop.sandbox.script(to=dead.phone, fail=131026)
    shop.sandbox.script(to=broken.phone, fail=131021)
    campaign = shop.launch(slug="sale", name="Weekend sale")
    shop.run()
    shop.sandbox.person(reader.phone).read()
    shop.sandbox.person(writer.phone).write("Is the blue one in stock?")
    shop.sandbox.person(leaver.phone).write("STOP")
    shop.run()
    shop.later(hours=24, minutes=5)
    campaign.refresh_from_db()
    return campaign
