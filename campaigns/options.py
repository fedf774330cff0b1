"""Turns what a command, the API or a form says about a campaign into values for its fields."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import models

from campaigns.messages import languages, media
from campaigns.models import Campaign, Number, Template
from campaigns.models.campaign import MAX_HOLDOUT_PERCENT
from contacts import segments, tagging
from contacts.models import Segment, Tag
from core.refusals import Refusal
from core.times import parse_time
from optouts.text import storable
from whatsapp import templates
from whatsapp.templates import HEADER

YEARS = range(2000, 2200)
MAX_PARAMS = 1000
MAX_PARAM_LENGTH = 2000
WEB_ADDRESS = URLValidator(["https", "http"], message="Give a whole address, with its https://.")

# Each option, by when it may change.
ALWAYS = {"name", "link_url"}
UNTIL_CANCELLED = {
    *("retry", "max_retries", "offer_ends_at", "send_on_reply"),
    *("own_hours", "quiet_start", "quiet_end"),
}
WHILE_SCHEDULED = {"starts_at"}
WHILE_PAUSED = {"params", "media"}
BEFORE_LAUNCH = {
    *("number", "template", "translate", "tag", "segment", "exclude_inactive", "exclude_unlikely"),
    *("holdout_percent", "only_on_reply"),
}
OPTIONS = ALWAYS | UNTIL_CANCELLED | WHILE_SCHEDULED | WHILE_PAUSED | BEFORE_LAUNCH


def editable(campaign: Campaign) -> set[str]:
    return {
        Campaign.State.DRAFT: OPTIONS,
        Campaign.State.SCHEDULED: ALWAYS | UNTIL_CANCELLED | WHILE_SCHEDULED,
        Campaign.State.PAUSED: ALWAYS | UNTIL_CANCELLED | WHILE_PAUSED,
        Campaign.State.CANCELLED: ALWAYS,
    }.get(Campaign.State(campaign.state), ALWAYS | UNTIL_CANCELLED)


def label(option: str) -> str:
    return "values" if option == "params" else str(_field(option).verbose_name)


def clean(options: Mapping[str, Any]) -> dict[str, Any]:
    """None clears an option that can be empty, and leaves any other as it is."""
    if unknown := sorted(options.keys() - OPTIONS):
        raise Refusal(f"A campaign has no option {unknown[0]}.")
    cleaned = {
        name: None if value is None else _clean(name, value)
        for name, value in options.items()
        if value is not None or _field(name).null
    }
    if cleaned.get("tag") and cleaned.get("segment"):
        raise Refusal("Choose either a tag or a segment as the audience, not both.")
    if cleaned.get("tag") or cleaned.get("segment"):
        cleaned = {"tag": None, "segment": None, **cleaned}
    return cleaned


def validate(campaign: Campaign) -> None:
    """What must hold even for a draft."""
    if not (campaign.tag_id or campaign.segment_id):
        raise Refusal("Choose a tag or a segment as the audience.")
    if campaign.own_hours:
        check_hours(campaign.quiet_start, campaign.quiet_end)


def check_hours(start: object, end: object) -> None:
    if (start is None) != (end is None):
        raise Refusal("Give both ends of the quiet hours, or neither for none.")
    if start is not None and start == end:
        raise Refusal("Quiet hours cannot start and end at the same time.")


def take_local_file(options: dict[str, Any], template: Template) -> None:
    """Read a media header that names a file on this machine. Only the command line may ask."""
    slot = templates.read(template.components).header_slot
    typed = options.get("params", {}).get(HEADER, "")
    if slot and slot.is_media and typed and "://" not in typed:
        options["media"] = media.read_path(typed)
        options["params"] = {k: v for k, v in options["params"].items() if k != HEADER}


def find_number(number: Number | str | None) -> Number:
    if isinstance(number, Number):
        return number
    numbers = list(Number.objects.all())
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


def _field(name: str) -> "models.Field[Any, Any]":
    return next(field for field in Campaign._meta.concrete_fields if field.name == name)


def _clean(name: str, value: Any) -> Any:
    match name:
        case "number":
            return find_number(value)
        case "template" | "media":
            return value
        case "tag":
            return _tag(value)
        case "segment":
            return value if isinstance(value, Segment) else segments.find(value)
        case "params":
            return _params(value)
        case "starts_at" | "offer_ends_at":
            return parse_time(value, end_of_day=name == "offer_ends_at", years=YEARS)
        case "max_retries" if value not in (1, 2):
            raise Refusal("The number of retries is 1 or 2. To have none, turn retries off.")
        case "holdout_percent" if value not in range(MAX_HOLDOUT_PERCENT + 1):
            raise Refusal(f"The holdout is a whole percentage from 0 to {MAX_HOLDOUT_PERCENT}.")
    if isinstance(value, str):
        value = " ".join(storable(value).split())
    try:
        if name == "link_url" and value:
            WEB_ADDRESS(value)
        return _field(name).clean(value, None)
    except ValidationError as error:
        raise Refusal(f"{label(name).capitalize()}: {error.messages[0]}") from None


def _tag(tag: Tag | str) -> Tag:
    if found := tag if isinstance(tag, Tag) else tagging.find(tag):
        return found
    raise Refusal(f"There is no tag {tag!r}. Import contacts with that tag first.")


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
