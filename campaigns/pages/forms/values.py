"""The fields for a template's variables, which differ with each template."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.core.validators import RegexValidator

from campaigns.messages.patterns import BUILT_IN_FIELDS, split_fallback, with_fallback
from campaigns.messages.versions import Version, own_key
from campaigns.models import Media
from campaigns.options import MAX_PARAM_LENGTH
from campaigns.pages.forms.files import MediaField
from whatsapp.templates import HEADER, PLACE_ADDRESS, PLACE_NAME, Slot, SlotKind

NO_BRACES = RegexValidator(r"[{}]", "A fallback is plain text, with no braces.", inverse_match=True)
PLACE_LABELS = {PLACE_NAME: "Name of the place", PLACE_ADDRESS: "Its address"}

Row = list[forms.BoundField]


@dataclass
class LanguageRows:
    """One language's rows, each a file, or a value and perhaps its fallback."""

    language: str
    rows: dict[int | None, list[Row]] = field(default_factory=dict)  # By card.
    needs_attention: bool = False

    def add(self, slot: Slot, row: Row) -> None:
        self.rows.setdefault(slot.card, []).append(row)


class ValuesForm(forms.Form):
    def __init__(
        self,
        data: Any,
        files: Any,
        *,
        versions: list[Version],
        params: Mapping[str, str],
        stored: Mapping[str, Media],
        locked: bool,
    ) -> None:
        super().__init__(data, files)
        self.locked, self.stored, self.keys = locked, stored, list[str]()
        self.file_fields: dict[str, MediaField] = {}  # By slot key.
        self.groups = [self._group(version, versions[0], params) for version in versions]

    def params(self) -> dict[str, str]:
        cleaned = self.cleaned_data
        return {
            key: with_fallback(value, cleaned.get(f"fallback:{key}", ""))
            for key in self.keys
            if (value := cleaned.get(f"value:{key}"))
        }

    def chosen_files(self) -> dict[str, Media]:
        """For each header a new upload, else the stored file, unless a link has taken its place."""
        cleaned = self.cleaned_data
        return {
            key: file
            for key in self.file_fields
            if (file := cleaned.get(f"file:{key}") or self.stored.get(key))
            and not cleaned.get(f"value:{key}")
        }

    def files_named(self) -> dict[str, Media]:
        """The preview is told the names of chosen files, and not sent their bytes."""
        return {
            key: file
            for key, field in self.file_fields.items()
            if (file := field.named_in(self.data, f"file:{key}"))
        }

    def keep_files_in(self, data: Mapping[str, str]) -> None:
        for key, each in self.file_fields.items():
            each.keep_from(data, f"file:{key}")

    def clean(self) -> None:
        for key in self.file_fields:
            if f"file:{key}" in self.files and self.cleaned_data.get(f"value:{key}"):
                self.add_error(f"file:{key}", "Give either a file or a link, not both.")

    def _group(self, version: Version, default: Version, params: Mapping[str, str]) -> LanguageRows:
        group = LanguageRows(version.template.language)
        shared = {slot.key for slot in default.layout.slots}
        for slot in version.layout.slots:
            if version is default:
                key = slot.key
                text = params.get(own_key(key, group.language)) or params.get(key, "")
                text = text or ("" if params else _guess(slot))
                if slot.is_media:
                    group.add(slot, self._file_row(slot))
            else:
                key = own_key(slot.key, group.language)
                text = params.get(key) or ("" if slot.key in shared else params.get(slot.key, ""))
                group.needs_attention |= bool(text) or (slot.required and slot.key not in shared)
            is_fixed = slot.key in version.tracked and not slot.card
            if not is_fixed and (slot.kind != SlotKind.PAYLOAD or text):
                inherited = version is not default and slot.key in shared
                group.add(slot, self._row(key, slot, version, text, inherited))
        own, usual = ([part.body_slots for part in v.layout.parts] for v in (version, default))
        group.needs_attention |= own != usual
        return group

    def _file_row(self, slot: Slot) -> Row:
        self.fields[f"file:{slot.key}"] = self.file_fields[slot.key] = MediaField(
            slot.kind,
            slot.key,
            label=slot.kind.capitalize() if slot.card else f"Header {slot.kind}",
            stored=self.stored.get(slot.key),
            disabled=self.locked,
        )
        return [self[f"file:{slot.key}"]]

    def _row(self, key: str, slot: Slot, version: Version, text: str, inherited: bool) -> Row:
        self.keys.append(key)
        is_address = slot.is_media or slot.key in version.tracked
        value, fallback = (text, "") if is_address else split_fallback(text)
        hint = "As in the default language" if inherited else _hint(slot, version)
        row = {f"value:{key}": self._text(_label(slot, version), value, hint)}
        row[f"value:{key}"].widget.attrs["data-takes-fields"] = not is_address
        if not is_address:
            row[f"fallback:{key}"] = self._text("If they have none", fallback, "Skip the person")
            row[f"fallback:{key}"].validators.append(NO_BRACES)
        self.fields.update(row)
        return [self[name] for name in row]

    def _text(self, label: str, initial: str, placeholder: str) -> forms.CharField:
        return forms.CharField(
            label=label,
            initial=initial,
            required=False,
            disabled=self.locked,
            max_length=MAX_PARAM_LENGTH,
            widget=forms.TextInput({"placeholder": placeholder, "autocomplete": "off"}),
        )


def _guess(slot: Slot) -> str:
    return f"{{{slot.variable}}}" if slot.variable in BUILT_IN_FIELDS else ""


def _label(slot: Slot, version: Version) -> str:
    if slot.is_media:
        return f"Or a link to the {slot.kind}"
    if slot.kind in (SlotKind.LOCATION, SlotKind.PLACE):
        return PLACE_LABELS.get(slot.key, "Latitude and longitude")
    for button in version.layout.every_button:
        if button.slot == slot:
            if slot.key in version.tracked:
                return f"“{button.label}” leads to"
            parts = {SlotKind.URL: "End of the address", SlotKind.CODE: "Code"}
            return f"{parts.get(slot.kind, 'Payload')} for “{button.label}”"
    place = "header" if slot.key == HEADER else "card" if slot.card else "message"
    return f"{{{{{slot.variable}}}}} in the {place}"


def _hint(slot: Slot, version: Version) -> str:
    if slot.is_media:
        return "https://"
    if slot.key in version.tracked:
        return "The same as the tracked link, below"
    if slot.kind == SlotKind.PLACE:
        return "Optional"
    return f"Such as {slot.example}" if slot.example else "Text, or a field"
