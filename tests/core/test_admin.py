"""The list that every admin class starts from, tried on prices and tags."""

import pytest
from django.contrib import admin

from campaigns.models import Price
from contacts.models import Tag
from core.paging import keyset

pytestmark = pytest.mark.django_db
TAGS = "/admin/contacts/tag/"


@pytest.fixture
def tags(monkeypatch):
    monkeypatch.setattr(admin.site.get_model_admin(Tag), "list_per_page", 2)
    Tag.objects.bulk_create(Tag(name=name) for name in ["xe", "xb", "c", "xa", "xd", "xf"])


def names(response):
    return [tag.name for tag in response.context["cl"].result_list]


@pytest.mark.parametrize("order", [["country", "-pk"], ["-category", "country", "pk"], ["-pk"]])
def test_paging_shows_each_row_once_in_a_compound_order(rf, order):
    for country in ("IN", "BR", "US"):
        for category in ("UTILITY", "MARKETING", "AUTHENTICATION"):
            Price.objects.create(country=country, category=category, amount=1)
    seen, after = [], ""
    while after is not None:
        page = keyset(rf.get("/", {"after": after}), Price.objects.all(), size=2, order=order)
        seen, after = seen + page.rows, page.after
    assert seen == list(Price.objects.order_by(*order))


def test_a_search_holds_across_pages_and_is_counted_whole(admin_client, tags):
    first = admin_client.get(TAGS, {"q": "x"})
    after = first.context["cl"].page.after
    second = admin_client.get(TAGS, {"q": "x", "after": after})

    assert f'href="?q=x&amp;after={after}"' in first.text
    assert names(first) + names(second) == ["xa", "xb", "xd", "xe"]
    assert 'name="after"' not in second.text
    assert admin_client.get(TAGS, {"q": "x", "after": after, "count": 1}).text == "5 tags"


@pytest.mark.parametrize(
    "query", ["after=x", "after=99999", f"after={'9' * 30}", "o=-1", "p=7", "name=", "colour=red"]
)
def test_a_senseless_parameter_gives_the_first_page(admin_client, tags, query):
    assert names(admin_client.get(f"{TAGS}?{query}", follow=True)) == ["c", "xa"]


def test_a_value_that_no_row_can_hold_finds_nothing(admin_client, tags):
    assert "Nothing matches" in admin_client.get(f"{TAGS}?q=%00").text


@pytest.mark.parametrize(
    "query",
    [
        "contacts/tag/?id=1",
        "contacts/contact/?fields__icontains=a",
        "optouts/consent/?key__startswith=a",
        "optouts/consentevent/?wording__contains=a",
        "auth/user/?email__startswith=a",
        "admin/logentry/?user__password__startswith=a",
    ],
)
def test_a_list_takes_only_the_filters_that_it_offers(admin_client, query):
    assert admin_client.get(f"/admin/{query}").url.endswith("?e=1")


def test_users_cannot_be_filtered_by_their_password(admin_client):
    assert admin_client.get("/admin/auth/user/?password__startswith=a").status_code == 400
