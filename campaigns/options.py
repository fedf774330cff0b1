"""A campaign's options, declared once. The form, the command and the API are made from `OPTIONS`.

To add one, give `Campaign` a field, `OPTIONS` an entry, and the editor's template a line.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, time, timedelta
from functools import partial
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import models

from campaigns import event_names, reply_words
from campaigns.messages import languages, media
from campaigns.models import Campaign, Media, Number, Template
from campaigns.models.campaign import MAX_HOLDOUT_PERCENT
from contacts import segments, tagging
from contacts.models import Segment, Tag
from core.refusals import Refusal
from core.text import one_line, storable
from core.times import parse_duration, parse_time, short_duration
from whatsapp import templates

YEARS = range(2000, 2200)
MAX_PARAMS = 1000
MAX_EXCLUDED = 20
AUDIENCES = {"tag": None, "segment": None, "everyone": False}  # One is chosen, and the rest so.
EXCLUSIONS = {"exclude_tags": "excluded tags", "exclude_segments": "excluded segments"}
MAX_PARAM_LENGTH = 2000
WEB_ADDRESS = URLValidator(["https", "http"], message="Give a whole address, with its https://.")
TIME_OF_DAY = forms.TimeField(
    required=False, input_formats=["%H:%M"], error_messages={"invalid": "Give it as 21:00."}
)

# What a triggered campaign may change as it runs, for the events to come.
REVISABLE = frozenset({"template", "params"})
TRIGGER_SETTINGS = ("delay", "valid_for", "repeat_after", "cancel_on")

BEFORE_LAUNCH = frozenset({Campaign.State.DRAFT})
BEFORE_START = BEFORE_LAUNCH | {Campaign.State.SCHEDULED}
WHILE_PAUSED = BEFORE_LAUNCH | {Campaign.State.PAUSED}
ALWAYS = frozenset(Campaign.State)
UNTIL_CANCELLED = ALWAYS - {Campaign.State.CANCELLED}


@dataclass(frozen=True)
class Option:
    name: str  # Of the model's field, and of the API's key.
    type: Any  # What it is given as. A model means that only the editor changes it.
    editable_in: Set[str]
    label: str = ""
    help: str = ""
    _: KW_ONLY
    flag: str = ""  # Where it is not the name with hyphens.
    bounds: range | None = None
    out_of_bounds: str = ""
    read: Callable[[Any], Any] | None = None  # From what was given. By default, as the field does.
    show: Callable[[Any], Any] = lambda value: value  # Back again, for the API.

    @property
    def field(self) -> "models.Field[Any, Any]":
        return next(field for field in Campaign._meta.concrete_fields if field.name == self.name)

    @property
    def noun(self) -> str:
        """What a refusal or the audit log calls it."""
        return {"params": "values", **EXCLUSIONS}.get(self.name) or str(self.field.verbose_name)

    @property
    def is_nullable(self) -> bool:
        return self.name not in EXCLUSIONS and self.field.null  # Those are rows, and not fields.

    @property
    def summary(self) -> str:
        return ". ".join(filter(None, [self.label, self.help]))

    def clean(self, value: Any) -> Any:
        if value is None:
            return None
        if self.bounds and value not in self.bounds:
            raise Refusal(self.out_of_bounds)
        try:
            if self.read:
                return self.read(value)
            return self.field.clean(one_line(value) if isinstance(value, str) else value, None)
        except ValidationError as error:
            raise Refusal(f"{self.noun.capitalize()}: {error.messages[0]}") from None


def _link(typed: str) -> Any:
    if address := one_line(typed):
        WEB_ADDRESS(address)
    return OPTIONS["link_url"].field.clean(address, None)


def _tag(tag: Tag | str) -> Tag:
    if found := tag if isinstance(tag, Tag) else tagging.find(tag):
        return found
    raise Refusal(f"There is no tag {tag!r}. Import contacts with that tag first.")


def _segment(segment: Segment | str) -> Segment:
    return segment if isinstance(segment, Segment) else segments.find(segment)


def _several(find: Callable[[Any], Tag | Segment], given: Iterable[Any]) -> list[Tag | Segment]:
    """A blank one is dropped, so that a command can clear the list."""
    wanted = [one for one in dict.fromkeys(given) if str(one).strip()]
    if len(wanted) > MAX_EXCLUDED:
        raise Refusal(f"A campaign can leave out {MAX_EXCLUDED} tags, and as many segments.")
    return sorted(set(map(find, wanted)), key=lambda group: group.pk)


def _timing(typed: str) -> str:
    if (timing := typed.strip().lower()) not in Campaign.RetryTiming.values:
        raise Refusal("The retry timing is soon or spread.")
    return timing


def _length(typed: str | timedelta) -> timedelta | None:
    return None if typed == "" else parse_duration(typed)


def _event_name(typed: str) -> str:
    return event_names.clean(typed) if typed.strip() else ""


def _params(params: Mapping[str, str]) -> dict[str, str]:
    if len(params) > MAX_PARAMS:
        raise Refusal(f"A campaign can have {MAX_PARAMS:,} values at most.")
    cleaned = {}
    for typed, value in params.items():
        key = storable(str(typed)).strip()[:200]
        if not isinstance(value, str) or len(value) > MAX_PARAM_LENGTH:
            raise Refusal(
                f"The value of {key} must be text of {MAX_PARAM_LENGTH:,} characters or fewer."
            )
        cleaned[key] = storable(value).strip()
    return cleaned


_time_of_day = partial(Option, read=TIME_OF_DAY.clean, show="{:%H:%M}".format)
_duration = partial(Option, read=_length, show=short_duration)
_event = partial(Option, read=_event_name, show=lambda name: name or None)
_DECLARED = [
    Option("name", str, ALWAYS, "Campaign name", "Customers see it only in a claim link's text."),
    Option(
        "tag", str, BEFORE_LAUNCH, help="Send to the people with this tag.",
        read=_tag, show=lambda tag: tag.name,
    ),
    Option(
        "segment", str, BEFORE_LAUNCH, help="Send to the segment with this slug.",
        read=_segment, show=lambda segment: segment.slug,
    ),
    Option("everyone", bool, BEFORE_LAUNCH, help="Every contact, in place of a tag or a segment."),
    Option(
        "exclude_tags", list[str], BEFORE_LAUNCH, "Leave out people with any of these tags",
        flag="--exclude-tag", read=partial(_several, _tag),
        show=lambda tags: [tag.name for tag in tags],
    ),
    Option(
        "exclude_segments", list[str], BEFORE_LAUNCH, "Leave out people in any of these segments",
        flag="--exclude-segment", read=partial(_several, _segment),
        show=lambda found: [segment.slug for segment in found],
    ),
    Option(
        "exclude_inactive", bool, BEFORE_LAUNCH, "Leave out inactive people",
        "They were sent three or more offers, and have not read, replied or clicked in 90 days.",
    ),
    Option(
        "exclude_unlikely", bool, BEFORE_LAUNCH, "Leave out those least likely to be reached",
        "Going by whom WhatsApp has withheld your messages from before.",
    ),
    Option(
        "holdout_percent", int, BEFORE_LAUNCH, "Hold out a share of the audience (%)",
        "A random group that is sent nothing, to show what the campaign really earned.",
        flag="--holdout", bounds=range(MAX_HOLDOUT_PERCENT + 1),
        out_of_bounds=f"The holdout is a whole percentage from 0 to {MAX_HOLDOUT_PERCENT}.",
    ),
    Option("number", Number, BEFORE_LAUNCH, read=lambda number: find_number(number)),
    Option("template", Template, BEFORE_LAUNCH, read=lambda template: template),
    Option(
        "params", dict[str, str], WHILE_PAUSED,
        help="Each variable's value. A media header takes an https link or, in a command, a path."
        " A carousel's keys start with card.N., from 0.",
        flag="--param", read=_params,
    ),
    Option(
        "translate", bool, BEFORE_LAUNCH, "Send each person their own language",
        "Where the template has a translation. Everyone else gets the language that you chose.",
    ),
    Option(
        "link_url", str, ALWAYS, "Tracked link leads to",
        "Put {link} in a variable. Each person gets a link of their own to this address, so that"
        " clicks are counted.",
        read=_link, show=lambda address: address or None,
    ),
    _event(
        "on_event", str, BEFORE_LAUNCH, "Send on this event",
        "Its name as your shop reports it, such as cart_abandoned.",
    ),
    Option(
        "on_entry", bool, BEFORE_LAUNCH, "Send when someone enters the audience",
        "Once for each person. Changes in bulk do not count, unless they say so.",
    ),
    _duration(
        "delay", timedelta, UNTIL_CANCELLED, "Wait first",
        "Such as 30m, 2h or 3d, from when it happened. Blank is at once.",
    ),
    _duration(
        "valid_for", timedelta, UNTIL_CANCELLED, "Keep trying for",
        "From when it is due. Blank is 3d.",
    ),
    _duration(
        "repeat_after", timedelta, UNTIL_CANCELLED, "At most once in",
        "For each person. Blank is 7d for marketing, and no limit for a utility template.",
    ),
    _event(
        "cancel_on", str, UNTIL_CANCELLED, "Cancel on this event",
        "Such as order_placed. What still waits for that person is then not sent.",
    ),
    Option(
        "starts_at", datetime, BEFORE_START, "Start",
        "With no time, it is the start of that day. Blank is when you launch.",
        flag="--start", read=partial(parse_time, years=YEARS),
    ),
    Option(
        "offer_ends_at", datetime, UNTIL_CANCELLED, "Offer ends",
        "Nothing is sent after this. With no time, it is the end of that day. Blank is 7 days"
        " after the start, or never for a triggered campaign.",
        flag="--offer-ends", read=partial(parse_time, end_of_day=True, years=YEARS),
    ),
    Option("own_hours", bool, UNTIL_CANCELLED, "Use other quiet hours for this campaign"),
    _time_of_day("quiet_start", time, UNTIL_CANCELLED, "Quiet from"),
    _time_of_day(
        "quiet_end", time, UNTIL_CANCELLED, "Until",
        "By each person's own clock. Leave both blank for no quiet hours.",
    ),
    Option(
        "retry", bool, UNTIL_CANCELLED, "Retry withheld messages",
        "WhatsApp holds offers back from people who have had a lot of marketing lately. We try"
        " again at least 24 hours later, and never after the offer ends.",
    ),
    Option(
        "max_retries", int, UNTIL_CANCELLED, "How often", bounds=range(1, 3),
        out_of_bounds="The number of retries is 1 or 2. To have none, turn retries off.",
    ),
    Option(
        "retry_timing", str, UNTIL_CANCELLED, "Retry timing",
        "Choose soon for the earliest arrival, or spread to give WhatsApp's limit longer to lift.",
        read=_timing,
    ),
    Option(
        "send_on_reply", bool, UNTIL_CANCELLED, "Send when they write",
        "If someone whose offer was withheld writes to you, send it then. Meta does not count"
        " that toward the person's limit, but does not promise that it arrives.",
    ),
    Option(
        "only_on_reply", bool, BEFORE_LAUNCH, "Only when they write",
        "Broadcast nothing. Until the offer ends, send it to each person as they write in.",
    ),
    Option(
        "reply_words", list[str], BEFORE_LAUNCH, "Reply words",
        "Whoever in the audience sends one of these, and nothing else, gets it at once. Nobody"
        " else does.",
        flag="--reply-word", read=reply_words.clean,
    ),
]  # fmt: skip
OPTIONS = {option.name: option for option in _DECLARED}
# Those that the command and the API take.
TYPED = [option for option in _DECLARED if option.type not in (Number, Template)]


def editable(campaign: Campaign) -> set[str]:
    states = {campaign.state, Campaign.State.SCHEDULED if campaign.awaits_start else None}
    names = {name for name, option in OPTIONS.items() if states & option.editable_in}
    return names | REVISABLE if campaign.is_triggered and states & UNTIL_CANCELLED else names


def clean(given: Mapping[str, Any]) -> dict[str, Any]:
    """None clears an option that can be empty, and leaves any other as it is."""
    if unknown := sorted(given.keys() - OPTIONS.keys()):
        raise Refusal(f"A campaign has no option {unknown[0]}.")
    cleaned = {
        name: OPTIONS[name].clean(value)
        for name, value in given.items()
        if value is not None or OPTIONS[name].is_nullable
    }
    if chosen := [name for name in AUDIENCES if cleaned.get(name)]:
        if len(chosen) > 1:
            raise Refusal("Choose one audience: a tag, a segment or everyone.")
        cleaned = AUDIENCES | cleaned
    if cleaned.get("quiet_start") or cleaned.get("quiet_end"):
        cleaned.setdefault("own_hours", True)
    if cleaned.get("reply_words"):
        cleaned["only_on_reply"] = True
    return cleaned


def validate(campaign: Campaign) -> None:
    """What must hold even for a draft."""
    if not campaign.has_audience:
        raise Refusal("Choose a tag or a segment as the audience, or everyone.")
    if campaign.tag in campaign.exclude_tags or campaign.segment in campaign.exclude_segments:
        chosen = campaign.tag or campaign.segment
        raise Refusal(f"“{chosen}” is the audience, so leaving it out would leave nobody.")
    if campaign.reply_words and not campaign.only_on_reply:
        raise Refusal("A campaign with reply words broadcasts nothing. Remove them first.")
    if campaign.own_hours:
        check_hours(campaign.quiet_start, campaign.quiet_end)
    check_trigger(campaign)


def check_trigger(campaign: Campaign) -> None:
    if not campaign.is_triggered:
        if stray := [name for name in TRIGGER_SETTINGS if getattr(campaign, name)]:
            noun = OPTIONS[stray[0]].noun
            raise Refusal(f"A {noun} is only for a campaign that starts on an event or on entry.")
    elif campaign.on_event and campaign.on_entry:
        raise Refusal("A campaign starts either on an event or on entry, not both.")
    elif campaign.only_on_reply:
        raise Refusal("A triggered campaign cannot also wait for a message or a reply word.")
    elif campaign.exclude_unlikely:
        raise Refusal("A triggered campaign cannot leave out those least likely to be reached.")
    elif campaign.cancel_on and campaign.cancel_on == campaign.on_event:
        raise Refusal("The event that starts a campaign cannot also cancel it.")
    elif campaign.valid_for == timedelta():
        raise Refusal("With a validity of 0, nothing could be sent. Give one such as 3d.")


def check_hours(start: object, end: object) -> None:
    if (start is None) != (end is None):
        raise Refusal("Give both ends of the quiet hours, or neither for none.")
    if start is not None and start == end:
        raise Refusal("Quiet hours cannot start and end at the same time.")


def take_local_files(options: dict[str, Any], template: Template) -> dict[str, Media]:
    """Read the media headers that name files on this machine. Only the command line may ask."""
    params = options.get("params", {})
    return {
        slot.key: media.read_path(params.pop(slot.key))
        for slot in templates.read(template.components).slots
        if slot.is_media and (typed := params.get(slot.key)) and "://" not in typed
    }


def find_number(number: Number | str | None) -> Number:
    if isinstance(number, Number):
        return number
    numbers = list(Number.in_use.all())
    if not numbers:
        raise Refusal("No WhatsApp number is connected yet. Connect one first.")
    matches = [n for n in numbers if not number or number in (n.phone_number_id, n.display_phone)]
    if len(matches) == 1:
        return matches[0]
    cause = f"There is no number {number!r}" if number else "There are several numbers"
    raise Refusal(f"{cause}. Choose one of: {', '.join(n.phone_number_id for n in numbers)}.")


def find_template(number: Number, name: Template | str, language: str | None) -> Template:
    if isinstance(name, Template):
        return name
    found = list(Template.objects.filter(account_id=number.account_id, name=storable(name)))
    if not found:
        raise Refusal(f"{number} has no template {name!r}. If it is new, sync the templates.")
    if all(template.category == Template.Category.AUTHENTICATION for template in found):
        raise Refusal(f"The template {name} is for authentication, and not for campaigns.")
    if language:
        wanted = languages.canonical(language)
        matches = [t for t in found if languages.canonical(t.language) == wanted]
    else:
        matches = [t for t in found if t.is_approved] or found
    if len(matches) == 1:
        return matches[0]
    cause = f"has no language {language!r}" if language else "comes in several languages"
    offered = ", ".join(template.language for template in found)
    raise Refusal(f"The template {name} {cause}. Choose the default language from: {offered}.")
