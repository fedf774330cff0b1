import csv
import io
import json

import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse

from contacts.models import Contact
from deliveries.housekeeping import erasure
from deliveries.reports.cohorts import Cohort
from tests.factories.deliveries import DeliveryFactory
from tests.factories.users import UserFactory

PEOPLE, EXPORT, TAG = "/admin/people/", "/admin/people/export/", "/admin/people/tag/"


def downloaded(response):
    return b"".join(response.streaming_content).decode("utf-8-sig")


def test_every_number_opens_a_list_with_that_many_rows(marketer, sale):
    figures = {}
    for page in ("", "results/", "results/sale/", "saturation/", "template-results/"):
        found = marketer.figures(f"/admin/{page}")
        assert found, page
        figures |= found

    assert {url: len(marketer.rows(url)) for url in figures} == figures


def test_a_long_list_pages_through_everyone_once(marketer, shop):
    campaign = shop.draft(tag=shop.people(51)[0].tags.get())
    made = [DeliveryFactory(campaign=campaign, contact=one) for one in Contact.objects.all()]

    assert marketer.rows(Cohort(campaign=campaign).url) == made


def test_an_export_holds_the_list_and_is_logged(marketer, sale):
    recovered = Cohort("recovered", sale)

    lines = downloaded(marketer.get(f"{EXPORT}?{recovered.query}&format=jsonl")).splitlines()

    phones = [row.contact.phone for row in marketer.rows(recovered.url)]
    assert [json.loads(line)["phone"] for line in lines] == phones
    assert len(phones) == 2
    assert LogEntry.objects.filter(change_message="Exported a list: Recovered.").exists()


def test_an_export_across_campaigns_names_each_rows_campaign(marketer, shop, sale):
    shop.people(1, tag="other")
    shop.launch(slug="other", tag="other")
    shop.run()

    rows = csv.DictReader(io.StringIO(downloaded(marketer.get(f"{EXPORT}?show=delivered"))))

    assert sorted(row["campaign"] for row in rows) == ["other"] + 6 * ["sale"]


def test_a_list_can_be_tagged_for_a_follow_up(marketer, sale):
    url = f"{TAG}?{Cohort('withheld_ever', sale).query}"

    assert "to 3 people" in marketer.press(url, name="Missed the sale")
    assert "needs a name" in marketer.press(url, name=" \0")
    assert Contact.objects.filter(tags__name="Missed the sale").count() == 3


def test_an_erased_person_keeps_their_row_and_shows_nothing(marketer, sale):
    read = Cohort("read", sale)
    person = marketer.rows(read.url)[0].contact

    erasure.erase(person.phone, "tests")

    text = marketer.text(read.url)
    assert "Erased person" in text
    assert person.phone not in text
    assert person.name not in text


def test_a_name_stays_text(marketer):
    DeliveryFactory(contact__name="<img src=x>", campaign__name="<b>Sale</b>")

    html = marketer.get(PEOPLE).text

    assert "&lt;img src=x&gt;" in html
    assert "<b>Sale" not in html


def test_an_address_that_names_no_list_is_not_found(marketer):
    queries = [
        *("show=nonsense", "campaign=absent", "campaign=%00", "template=%00", "round=first"),
        *("days=soon", "days=2027-02-01..2027-01-01", "days=0001-01-01..9999-12-31", "tier=new"),
    ]
    assert {marketer.get(f"{PEOPLE}?{query}").status_code for query in queries} == {404}
    assert marketer.get(f"{EXPORT}?format=pdf").status_code == 404
    assert marketer.get(f"{PEOPLE}?after={'9' * 30}").status_code == 200


@pytest.mark.parametrize(
    ("held", "allowed"),
    [
        (["campaigns.view_campaign"], set()),
        (["campaigns.view_campaign", "contacts.view_contact"], {PEOPLE}),
    ],
)
def test_reading_exporting_and_tagging_each_need_their_permission(db, client, held, allowed):
    client.force_login(UserFactory(permissions=held))

    answers = {PEOPLE: client.get(PEOPLE), EXPORT: client.get(EXPORT), TAG: client.post(TAG)}

    assert {url for url, answer in answers.items() if answer.status_code != 403} == allowed
    assert client.get(reverse("marketing:campaigns"), follow=True).status_code == 200
