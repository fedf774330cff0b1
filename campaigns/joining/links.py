"""Counting who joined by a link, and saying what stands in the way of a word."""

from django.db.models import Count, Q, QuerySet

from campaigns.joining.everyday import is_everyday
from campaigns.models import Campaign, JoinLink
from core.refusals import Refusal
from optouts.keywords.actions import verdict_on
from optouts.keywords.matching import is_whole
from optouts.models import Rule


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
    on_reply = Campaign.objects.filter(only_on_reply=True)
    for name, theirs in on_reply.values_list("name", "reply_words"):
        if any(is_whole(word, other) or is_whole(other, word) for other in theirs):
            raise Refusal(f"“{word}” is the reply word of the campaign “{name}”.")


def rule_matching(word: str) -> Rule | None:
    """A rule that acts on this word, in any country."""
    listed = Rule.objects.filter(is_active=True).values_list("countries", flat=True)
    for country in ["", *sorted(set(" ".join(listed).split()))]:
        if verdict := verdict_on(word, country=country):
            return verdict.rule
    return None
