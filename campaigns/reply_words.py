"""Reply words: "Reply YES for this week's offers". Sending one asks for a campaign's offer."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice

from campaigns.models import Campaign, JoinLink, Template
from campaigns.models.campaign import live_at
from campaigns.models.template import APPROVED
from core.refusals import Refusal
from core.text import one_line
from optouts.keywords.actions import verdict_on
from optouts.keywords.matching import is_whole
from optouts.keywords.phrases import gist
from optouts.models import Intent, Rule
from whatsapp import templates

MOST_WORDS = 20
LONGEST_WORD = 60
MOST_SUGGESTED = 12
TAKEN_AS = {
    Intent.OPT_OUT: "an opt-out",
    Intent.REVIEW: "a possible opt-out",
    Intent.HELP: "a call for help",
}


def clean(typed: Iterable[str]) -> list[str]:
    """Without blanks or repeats."""
    words = list(dict.fromkeys(filter(None, map(one_line, typed))))
    if len(words) > MOST_WORDS:
        raise Refusal(f"A campaign can have {MOST_WORDS} reply words at most.")
    if problem := next(filter(None, map(problem_with, words)), ""):
        raise Refusal(problem)
    return words


def problem_with(word: str) -> str:
    if len(word) > LONGEST_WORD:
        return f"A reply word is {LONGEST_WORD} characters at most."
    if not gist(word):
        return f"The reply word “{word}” needs a letter or a digit. Emoji and marks are ignored."
    # A rule for some countries is tried as one of them.
    lists = Rule.objects.filter(is_active=True).values_list("countries", flat=True)
    for country in sorted({"", *(each.split()[0] for each in lists if each.strip())}):
        verdict = verdict_on(word, country=country)
        if verdict and verdict.action in TAKEN_AS:
            meaning = TAKEN_AS[Intent(verdict.action)]
            return f"“{word}” cannot be a reply word: the opt-out rules take it as {meaning}."
    for link in JoinLink.objects.all():
        if is_whole(word, link.word) or is_whole(link.word, word):
            return f"“{word}” cannot be a reply word: it is the word of the join link “{link}”."
    return ""


def shared_with_others(campaign: Campaign, now: datetime) -> Iterator[str]:
    """A warning for each word that would bring another offer too."""
    live = Campaign.objects.filter(live_at(max(campaign.starts_at or now, now)))
    others = live.filter(number=campaign.number_id, only_on_reply=True)
    for word in campaign.reply_words:
        for other in others:
            if other != campaign and any(is_whole(theirs, word) for theirs in other.reply_words):
                yield f"“{word}” also asks for “{other}”. Someone in both audiences gets both."


def on_buttons() -> list[str]:
    """The quick replies of the newest approved templates that could be reply words."""
    newest = Template.objects.filter(status=APPROVED).order_by("-pk")
    labels = dict.fromkeys(
        button.label
        for components in newest.values_list("components", flat=True)
        for button in templates.read(components).every_button
        if button.type == "QUICK_REPLY"
    )
    return list(islice((label for label in labels if not problem_with(label)), MOST_SUGGESTED))
