"""Making a join link, and saying what stands in the way of one."""

from io import BytesIO

import segno
from django.db.models import Count, Q, QuerySet

from campaigns.joining.everyday import is_everyday
from campaigns.models import Campaign, JoinLink, Number
from core.refusals import Refusal
from optouts.keywords.actions import verdict_on
from optouts.keywords.matching import is_whole
from optouts.models import Rule

QR_TYPES = {"png": "image/png", "svg": "image/svg+xml"}


def with_counts() -> QuerySet[JoinLink]:
    joined = Count("joins", filter=Q(joins__contact__erased_at=None))
    return JoinLink.objects.select_related("number", "tag").annotate(joined=joined)


def check_word(word: str) -> None:
    """Refuse a word that someone might send without meaning to join."""
    if rule := rule_matching(word):
        raise Refusal(f"The rule “{rule.name}” already answers “{word}”. Choose another word.")
    if is_everyday(word):
        raise Refusal(
            f"“{word}” is an everyday word, so people would join without meaning to. Choose one"
            " that they would not write by chance, such as JOIN CLUB."
        )
    if link := JoinLink.objects.with_word(word):
        raise Refusal(f"“{word}” is already the word of the join link “{link}”.")
    for name, theirs in Campaign.objects.filter(only_on_reply=True).values_list(
        "name", "reply_words"
    ):
        if any(is_whole(word, other) or is_whole(other, word) for other in theirs):
            raise Refusal(f"“{word}” is the reply word of the campaign “{name}”.")


def check_number(number: Number) -> None:
    if not number.display_phone:
        raise Refusal(f"We do not know the phone of {number} yet. Check its connection first.")


def rule_matching(word: str) -> Rule | None:
    """A rule that acts on this word, in any country."""
    listed = Rule.objects.filter(is_active=True).values_list("countries", flat=True)
    for country in ["", *sorted(set(" ".join(listed).split()))]:
        if verdict := verdict_on(word, country=country):
            return verdict.rule
    return None


def qr_code(link: JoinLink, kind: str) -> bytes:
    image = BytesIO()
    segno.make_qr(link.url, error="m").save(image, kind=kind, scale=24, light="white")
    return image.getvalue()
