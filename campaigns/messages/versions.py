"""A campaign's message in each of its languages: the wording, and the values that go into it."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Q, Subquery

from campaigns.messages.patterns import LINK, Pattern
from campaigns.models import Campaign, Template
from campaigns.models.template import APPROVED
from whatsapp import templates
from whatsapp.templates import Button, Json, Layout


@dataclass(frozen=True, slots=True)
class Version:
    template: Template  # As it is at Meta now.
    layout: Layout  # As it was at launch.
    patterns: dict[str, Pattern]  # By slot key. A slot that was given no value is absent.
    tracked: set[str]  # The keys of buttons that lead to our own tracked address.

    @classmethod
    def of(
        cls, template: Template, params: Mapping[str, str], components: list[Json] | None = None
    ) -> "Version":
        layout = templates.read(template.components if components is None else components)
        tracked = {b.slot.key for b in layout.buttons if b.slot and _is_tracked(b)}
        texts = {
            slot.key: params.get(own_key(slot.key, template.language), "").strip()
            or params.get(slot.key, "").strip()
            or (f"{{{LINK}}}" if slot.key in tracked else "")
            for slot in layout.slots
        }
        patterns = {key: Pattern.parse(text) for key, text in texts.items() if text}
        return cls(template, layout, patterns, tracked)

    @property
    def was_edited(self) -> bool:
        return templates.read(self.template.components) != self.layout

    @property
    def uses_link(self) -> bool:
        return any(LINK in pattern.fields for pattern in self.patterns.values())


def versions_of(campaign: Campaign) -> list[Version]:
    """The default language first. One query."""
    if campaign.content:
        found = list(Template.objects.filter(pk__in=campaign.content))
    else:
        found = languages_of(campaign.template_id, translate=campaign.translate)
    found.sort(key=lambda template: template.pk != campaign.template_id)
    return [Version.of(t, campaign.params, campaign.content.get(str(t.pk))) for t in found]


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


def tracked_prefix() -> str:
    return f"{settings.PUBLIC_URL}/l/"


def _is_tracked(button: Button) -> bool:
    """Is the button's approved address ours, with a variable where the person's token goes?"""
    return templates.VARIABLE.sub("{}", button.target) == tracked_prefix() + "{}"
