from django.db import models
from django.db.models import Q

from campaigns.models.number import Number
from contacts.models import Contact, Tag
from core import clock
from optouts.keywords.phrases import gist


def plain_word(text: str) -> str:
    """What is compared of a join word, and of a message that may be one."""
    return " ".join(gist(text))


class JoinLinkQuerySet(models.QuerySet["JoinLink"]):
    def with_word(self, text: str) -> "JoinLink | None":
        """The link whose word is the whole of this text."""
        plain = plain_word(text)
        return next((link for link in self if plain_word(link.word) == plain), None)


class JoinLink(models.Model):
    """Opens a chat with its word typed in. Whoever sends the word opts in."""

    name = models.CharField(max_length=100, unique=True)
    word = models.CharField(max_length=60, unique=True)
    wording = models.TextField(max_length=1000)
    tag = models.ForeignKey(Tag, models.PROTECT, null=True, blank=True, related_name="join_links")
    number = models.ForeignKey(Number, models.PROTECT, related_name="join_links")
    created_at = models.DateTimeField(default=clock.now, editable=False)

    objects = JoinLinkQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def url(self) -> str:
        return self.number.chat_link(self.word)


class Join(models.Model):
    """A person who joined by a link. Until their phone is known, they are a user id and a name.

    A plain START from a user id waits here too, with no link.
    """

    link = models.ForeignKey(JoinLink, models.CASCADE, null=True, related_name="joins")
    contact = models.ForeignKey(Contact, models.CASCADE, null=True, related_name="joins")
    user_id = models.CharField(max_length=255, blank=True)
    name = models.CharField(max_length=255, blank=True)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["link", "contact"], name="joined_once"),
            models.UniqueConstraint(
                fields=["user_id", "link"], condition=~Q(user_id=""), name="user_id_joined_once"
            ),
        ]
