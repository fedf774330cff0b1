import factory
from django.utils.text import slugify

from contacts import tagging
from contacts.models import Contact, Segment, Tag
from optouts import ledger
from optouts.models import Source


class TagFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = Tag
        django_get_or_create = ["name"]

    name = factory.Sequence(lambda n: f"tag-{n}")


class ContactFactory(factory.django.DjangoModelFactory):
    """An opted-in Indian mobile. Takes `no_consent=True`, and `tags=` with names or tags."""

    class Meta:
        model = Contact
        skip_postgeneration_save = True

    class Params:
        no_consent = factory.Trait(opted_in=False)

    phone = factory.Sequence(lambda n: f"+9190001{n:05}")
    name = factory.Sequence(lambda n: f"Asha Sample{n}")

    @factory.post_generation
    def opted_in(self, create, wanted):
        if create and wanted is not False and self.phone:
            ledger.opt_in(
                self.phone, source=Source.IMPORT, origin="checkout", wording="Send me offers"
            )

    @factory.post_generation
    def tags(self, create, tags):
        for tag in tags or ():
            self.tags.add(tagging.named(str(tag)))


class SegmentFactory(factory.django.DjangoModelFactory):
    """Everyone, unless given conditions such as `tiers=["engaged"]`."""

    class Meta:
        model = Segment

    name = factory.Sequence(lambda n: f"Segment {n}")
    slug = factory.LazyAttribute(lambda segment: slugify(segment.name))
