import factory
from django.utils.text import slugify

from contacts import segments, tagging
from contacts.models import Contact, Segment, Tag
from contacts.models.conditions import Condition, Group
from optouts import ledger
from optouts.models import EntryKind, Source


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

    @classmethod
    def create_batch(cls, size, **fields):
        """Their opt-ins are recorded together, which costs little more than one."""
        if fields.keys() & {"opted_in", "no_consent"}:
            return super().create_batch(size, **fields)
        contacts = super().create_batch(size, no_consent=True, **fields)
        ledger.record(_opt_in(contact) for contact in contacts if contact.phone)
        return contacts

    @factory.post_generation
    def opted_in(self, create, wanted):
        if create and wanted is not False and self.phone:
            ledger.record([_opt_in(self)])

    @factory.post_generation
    def tags(self, create, tags):
        for tag in tags or ():
            self.tags.add(tagging.named(str(tag)))


def _opt_in(contact):
    proof = {"origin": "checkout", "wording": "Send me offers"}
    return ledger.LedgerEntry(contact.phone, EntryKind.OPT_IN, Source.IMPORT, **proof)


def named(kind, operator, *rows):
    """A condition on these tags, or on these segments."""
    return Condition(kind, operator, values=[str(row.pk) for row in rows])


class SegmentFactory(factory.django.DjangoModelFactory):
    """Everyone, unless given conditions such as `where=[Condition("window", "open")]`."""

    class Meta:
        model = Segment

    name = factory.Sequence(lambda n: f"Segment {n}")
    slug = factory.LazyAttribute(lambda segment: slugify(segment.name))

    @classmethod
    def _create(cls, model, where=(), match="all", **fields):
        return segments.save(model(**fields), Group(where, match))
