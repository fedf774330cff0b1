"""Installing the default rules, and bringing them up to date without undoing an admin's edits."""

from django.db import transaction

from optouts.keywords import languages
from optouts.models import InstalledDefault, Rule


@transaction.atomic
def install() -> None:
    installed = {record.name: record for record in InstalledDefault.objects.select_related("rule")}
    had = {name.partition(":")[0] for name in installed}
    kept = {record.rule.language for record in installed.values() if record.rule}
    in_use = {r.rule.language for r in installed.values() if r.rule and r.rule.is_active}
    for default in languages.default_rules():
        record, language = installed.get(default["name"]), default["language"]
        if record is None:
            record = InstalledDefault(name=default["name"])
            # A language that the admin has deleted or switched off stays that way.
            if language in kept or language not in had:
                record.rule = _create(default, is_active=language in in_use or language not in had)
        elif record.fields == default:
            continue
        elif record.rule:
            _update(record.rule, record.fields, default)
        record.fields = default
        record.save()


def _create(default: dict[str, str], *, is_active: bool) -> Rule:
    rule = Rule(**default, is_active=is_active)
    while Rule.objects.filter(name=rule.name).exists():
        rule.name += " (default)"
    rule.save()
    return rule


def _update(rule: Rule, old: dict[str, str], new: dict[str, str]) -> None:
    # Phrases that were chosen for review must not join a rule that now opts people out.
    if (rule.action, rule.match) == (old["action"], old["match"]):
        rule.phrases = _merged(rule.phrases, old["phrases"], new["phrases"])
    for field in ("reply", "countries"):
        if getattr(rule, field) == old.get(field):
            setattr(rule, field, new[field])
    rule.save()


def _merged(theirs: str, old: str, new: str) -> str:
    """The admin's lines, less those that the default has dropped, plus those that it has gained."""
    ours, before, after = _lines(theirs), _lines(old), _lines(new)
    kept = [line for line in ours if line in after or line not in before]
    return "\n\n".join(kept + [line for line in after if line not in before + ours])


def _lines(phrases: str) -> list[str]:
    return [line.strip() for line in phrases.splitlines() if line.strip()]
