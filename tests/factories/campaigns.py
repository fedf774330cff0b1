import factory
from factory.django import DjangoModelFactory

from campaigns.models import Campaign, Event, JoinLink, Number, Template, TestRecipient
from core import clock
from tests.factories.contacts import TagFactory

ACCOUNT_ID = "100000000000001"


class NumberFactory(DjangoModelFactory):
    class Meta:
        model = Number

    phone_number_id = factory.Sequence(lambda n: str(200000000000001 + n))
    account_id = ACCOUNT_ID
    api_url = "http://127.0.0.1:9/v25.0"
    display_phone = factory.Sequence(lambda n: f"+9180000{n:05}")
    name = "Example Shop"
    country = "IN"
    quality = "GREEN"
    token = "test-token"
    webhook_secret = "test-webhook-secret"
    verify_token = "test-verify-token"
    # With no `sync_due_at`, workers never call the address above to refresh it.


class TemplateFactory(DjangoModelFactory):
    """Approved marketing. Pass `body=` for other wording, and `extra=` for more components."""

    class Meta:
        model = Template

    class Params:
        body = "Hi {{first_name}}, our sale is on."
        extra = ()

    account_id = ACCOUNT_ID
    name = factory.Sequence(lambda n: f"sale_{n}")
    language = "en"
    category = "MARKETING"
    status = "APPROVED"
    components = factory.LazyAttribute(lambda o: [{"type": "BODY", "text": o.body}, *o.extra])


class CampaignFactory(DjangoModelFactory):
    """A draft that can be launched."""

    class Meta:
        model = Campaign

    slug = factory.Sequence(lambda n: f"campaign-{n}")
    name = factory.LazyAttribute(lambda o: o.slug.replace("-", " ").capitalize())
    number = factory.LazyFunction(lambda: Number.objects.first() or NumberFactory())
    template = factory.SubFactory(
        TemplateFactory, account_id=factory.SelfAttribute("..number.account_id")
    )
    segment = None
    tag = factory.Maybe("segment", None, factory.SubFactory(TagFactory))
    params = factory.LazyFunction(lambda: {"first_name": "{first_name|there}"})
    holdout_seed = 1


class EventFactory(DjangoModelFactory):
    """Stored, and not acted on. It is about a stranger unless given a `contact`."""

    class Meta:
        model = Event

    key = factory.Sequence(lambda n: f"event-{n}")
    name = "cart_abandoned"
    contact = None
    address = factory.LazyAttribute(lambda o: o.contact.phone if o.contact else "+919000099999")
    at = received_at = factory.LazyFunction(clock.now)


class TestRecipientFactory(DjangoModelFactory):
    __test__ = False

    class Meta:
        model = TestRecipient

    phone = factory.Sequence(lambda n: f"+9198888{n:05}")
    name = "Tess Tester"


class JoinLinkFactory(DjangoModelFactory):
    class Meta:
        model = JoinLink

    name = factory.Sequence(lambda n: f"Poster {n}")
    word = factory.Sequence(lambda n: f"JOIN CLUB {n}")
    wording = "Send me offers on WhatsApp."
    number = factory.SubFactory(NumberFactory)
