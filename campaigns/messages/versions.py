"""A campaign's message in each of its languages: the wording, and the values that go into it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Q, QuerySet, Subquery

from campaigns.messages.patterns import LINK, Pattern
from campaigns.models import Campaign, Template
from campaigns.models.template import APPROVED
from core.prepared import Prepared
from whatsapp import templates
from whatsapp.templates import Button, Layout
from whatsapp.values import Json

CARD_BUTTON = re.compile(r"card\.\d+\.button\.\d+(@\w+)?")


@dataclass(frozen=True, slots=True)
class Version:
    template: Template  # As it is at Meta now.
    layout: Layout  # As it was at launch.
    patterns: dict[str, Pattern]  # By slot key. A slot that was given no value is absent.
    tracked: set[str]  # The keys of buttons that lead to our own tracked address.
    destinations: dict[str, str]  # For those on cards, the param that says where to go on to.

    @classmethod
    def of(
        cls, template: Template, params: Mapping[str, str], components: list[Json] | None = None
    ) -> "Version":
        layout = templates.read(template.components if components is None else components)
        tracked = {b.slot.key for b in layout.every_button if b.slot and _is_tracked(b)}
        given = {slot.key: _param_for(slot.key, template.language, params) for slot in layout.slots}
        texts = {key: params.get(param, "").strip() for key, param in given.items()}
        destinations = {key: given[key] for key in tracked if destination(params, given[key])}
        texts |= {key: f"{{{LINK}}}" for key in tracked if key in destinations or not texts[key]}
        patterns = {key: Pattern.parse(text) for key, text in texts.items() if text}
        return cls(template, layout, patterns, tracked, destinations)

    @property
    def was_edited(self) -> bool:
        return templates.read(self.template.components) != self.layout

    @property
    def takes_files(self) -> bool:
        """Has it a media header that was given no link?"""
        return any(slot.is_media and slot.key not in self.patterns for slot in self.layout.slots)

    @property
    def uses_link(self) -> bool:
        return any(LINK in pattern.fields for pattern in self.patterns.values())


def versions_of(campaign: Campaign) -> list[Version]:
    """The default language first. One query."""
    if campaign.content:
        found = _templates([*map(int, campaign.content)])
    else:
        found = languages_of(campaign.template_id, translate=campaign.translate)
    found.sort(key=lambda template: template.pk != campaign.template_id)
    return [Version.of(t, campaign.params, campaign.content.get(str(t.pk))) for t in found]


@Prepared
def _templates(ids: Collection[int]) -> QuerySet[Template]:
    return Template.objects.filter(pk__in=ids)


def languages_of(template_id: int, *, translate: bool = True) -> list[Template]:
    """A template, and its approved translations."""
    default = Template.objects.filter(pk=template_id)
    wanted = Q(pk=template_id)
    if translate:
        wanted |= Q(
            account_id=Subquery(default.values("account_id")),
            name=Subquery(default.values("name")),
            status=APPROVED,
        )
    return sorted(Template.objects.filter(wanted), key=lambda found: found.pk != template_id)


def freeze(campaign: Campaign) -> None:
    """Fix the wording as Meta has it now. The caller saves the campaign."""
    found = languages_of(campaign.template_id, translate=campaign.translate)
    campaign.content = {str(template.pk): template.components for template in found}


def own_key(key: str, language: str) -> str:
    """The param that gives one language a value of its own."""
    return f"{key}@{language}"


def destination(params: Mapping[str, str], param: str) -> str:
    """Where a card's tracked button leads, if its value is an address of its own."""
    value = params.get(param, "").strip() if CARD_BUTTON.fullmatch(param) else ""
    return value if value.lower().startswith(("https://", "http://")) else ""


def tracked_prefix() -> str:
    return f"{settings.PUBLIC_URL}/l/"


def _param_for(key: str, language: str, params: Mapping[str, str]) -> str:
    own = own_key(key, language)
    return own if params.get(own, "").strip() else key


def _is_tracked(button: Button) -> bool:
    """Is the button's approved address ours, with a variable where the person's token goes?"""
    return templates.VARIABLE.sub("{}", button.target) == tracked_prefix() + "{}"
