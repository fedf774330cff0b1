from django.utils import timezone

from campaigns.models import Campaign
from contacts.models import Segment
from tests.factories.campaigns import CampaignFactory
from tests.factories.deliveries import DeliveryFactory
from tests.factories.users import UserFactory


def test_follow_up_makes_one_draft_for_a_double_click_and_reuses_its_segment(shop, sandbox, client):
    reader, other = shop.people(2)
    sale = shop.launch("weekend_sale", name="Sale", params={"1": "{name}", "2": "30%"})
    shop.run()
    sandbox.person(reader.phone).read()
    shop.run()
    client.force_login(UserFactory(role="Marketer"))
    path = f"/admin/results/{sale.slug}/follow-up/"
    page = client.get(f"/admin/results/{sale.slug}/")
    click = {"who": "not_read", "csrfmiddlewaretoken": str(page.context["csrf_token"])}
    assert f'action="{path}"' in page.text

    first, second = client.post(path, click), client.post(path, click)

    draft = Campaign.objects.get(state="draft")
    assert first.url == second["Location"]
    assert "Sale: delivered, not read" in client.get(first.url).text
    assert (draft.audience(timezone.now()).get(), draft.params) == (other, sale.params)
    client.post(path, {"who": "not_read"})
    assert Segment.objects.get(is_builtin=False).campaigns.count() == 2


def test_a_triggered_campaign_is_followed_by_a_broadcast_without_its_events_values(admin_client):
    cart = CampaignFactory(
        on_event="cart", template__body="Hi {{1}}, {{2}}", params={"1": "{name}", "2": "{event.x}"}
    )
    DeliveryFactory(campaign=cart)

    admin_client.post(f"/admin/results/{cart.slug}/follow-up/", {"who": "clicked"})

    draft = Campaign.objects.exclude(pk=cart.pk).get()
    assert (draft.is_broadcast, draft.params) == (True, {"1": "{name}"})


def test_a_campaign_that_may_yet_be_discarded_cannot_be_followed_up(admin_client):
    draft = CampaignFactory()
    path = f"/admin/results/{draft.slug}/follow-up/"

    assert "nobody to follow up" in admin_client.post(path, {"who": "read"}, follow=True).text
    assert not Segment.objects.filter(is_builtin=False).exists()
