import factory
from django.utils import timezone
from factory.django import DjangoModelFactory

from deliveries.models import Attempt, Delivery, Reply
from deliveries.rules.outcomes import Kind, State
from tests.factories.campaigns import CampaignFactory, NumberFactory
from tests.factories.contacts import ContactFactory


class DeliveryFactory(DjangoModelFactory):
    class Meta:
        model = Delivery

    campaign = factory.SubFactory(CampaignFactory)
    contact = factory.SubFactory(ContactFactory)


class AttemptFactory(DjangoModelFactory):
    class Meta:
        model = Attempt

    delivery = factory.SubFactory(DeliveryFactory)
    campaign = factory.SelfAttribute("delivery.campaign")
    contact = factory.SelfAttribute("delivery.contact")
    number = factory.SelfAttribute("campaign.number")
    template = factory.SelfAttribute("campaign.template")
    country = factory.SelfAttribute("contact.country")
    kind = Kind.FIRST
    state = State.ACCEPTED
    marketing = True
    tier = "new"
    started_at = factory.LazyFunction(lambda: timezone.now())
    message_id = factory.Sequence(lambda n: f"wamid.MADEUP{n}")


class ReplyFactory(DjangoModelFactory):
    class Meta:
        model = Reply

    message_id = factory.Sequence(lambda n: f"wamid.REPLY{n}")
    number = factory.SubFactory(NumberFactory)
    contact = factory.SubFactory(ContactFactory)
    address = factory.SelfAttribute("contact.phone")
    at = factory.LazyFunction(lambda: timezone.now())
    kind = "text"
    text = "Is the blue one in stock?"
    action = "nothing"
