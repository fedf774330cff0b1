"""The fields for a template's variables, which differ with each template."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.core.validators import RegexValidator

from campaigns.messages import media
from campaigns.messages.patterns import BUILT_IN_FIELDS, split_fallback, with_fallback
from campaigns.messages.versions import Version, own_key
from campaigns.models import Media
from campaigns.options import MAX_PARAM_LENGTH
from core.refusals import Refusal
from whatsapp.templates import HEADER, Kind, Slot

NO_BRACES = RegexValidator(r"[{}]", "A fallback is plain text, with no braces.", inverse_match=True)


@dataclass
class Group:
    """One language's rows, each a value and perhaps its fallback."""

    language: str
    rows: list[list[forms.BoundField]] = field(default_factory=list)
    needs_attention: bool = False


class ValuesForm(forms.Form):
    def __init__(
        self,
        data: Any,
        files: Any,
        *,
        versions: list[Version],
        params: Mapping[str, str],
        stored: Media | None,
        locked: bool,
    ) -> None:
        super().__init__(data, files)
        self.locked, self.keys = locked, list[str]()
        header = versions[0].layout.header_slot if versions else None
        self.media_slot = header if header and header.is_media else None
        self.stored = stored if self.media_slot else None
        if self.media_slot:
            self.fields["file"] = self._file_field(self.media_slot)
        self.groups = [self._group(version, versions[0], params) for version in versions]

    def params(self) -> dict[str, str]:
        cleaned = self.cleaned_data
        return {
            key: with_fallback(value, cleaned.get(f"fallback:{key}", ""))
            for key in self.keys
            if (value := cleaned.get(f"value:{key}"))
        }

    def file(self) -> Media | None:
        """A new upload, else the stored file, unless a link has taken its place."""
        if self.cleaned_data.get(f"value:{HEADER}"):
            return None
        return self.cleaned_data.get("file") or self.stored

    def clean_file(self) -> Media | None:
        if not (upload := self.cleaned_data["file"]) or not self.media_slot:
            return None
        try:
            file = media.read(upload.name, upload)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        kind = self.media_slot.kind
        if media.BY_CONTENT_TYPE[file.content_type].kind != kind:
            raise forms.ValidationError(f"This {kind} header takes {media.accepted(kind)}.")
        return file

    def clean(self) -> None:
        if self.cleaned_data.get("file") and self.cleaned_data.get(f"value:{HEADER}"):
            self.add_error("file", "Give either a file or a link, not both.")

    def _file_field(self, slot: Slot) -> forms.FileField:
        types = ",".join(f.content_type for f in media.FORMATS if f.kind == slot.kind)
        current = f" Now: {self.stored}." if self.stored else ""
        return forms.FileField(
            label=f"Header {slot.kind}",
            required=False,
            disabled=self.locked,
            help_text=f"{media.accepted(slot.kind)}.{current}",
            widget=forms.FileInput({"accept": types}),
        )

    def _group(self, version: Version, default: Version, params: Mapping[str, str]) -> Group:
        group = Group(version.template.language)
        shared = {slot.key for slot in default.layout.slots}
        for slot in version.layout.slots:
            if version is default:
                key = slot.key
                text = params.get(own_key(key, group.language)) or params.get(key, "")
                text = text or ("" if params else _guess(slot))
            else:
                key = own_key(slot.key, group.language)
                text = params.get(key) or ("" if slot.key in shared else params.get(slot.key, ""))
                group.needs_attention |= bool(text) or (slot.required and slot.key not in shared)
            if slot.key not in version.tracked and (slot.required or text):
                inherited = version is not default and slot.key in shared
                group.rows.append(self._row(key, slot, version, text, inherited))
        group.needs_attention |= version.layout.body_slots != default.layout.body_slots
        return group

    def _row(
        self, key: str, slot: Slot, version: Version, text: str, inherited: bool
    ) -> list[forms.BoundField]:
        self.keys.append(key)
        value, fallback = (text, "") if slot.is_media else split_fallback(text)
        hint = "As in the default language" if inherited else _hint(slot)
        row = {f"value:{key}": self._text(_label(slot, version), value, hint)}
        row[f"value:{key}"].widget.attrs["data-takes-fields"] = not slot.is_media
        if not slot.is_media:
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
    for button in version.layout.buttons:
        if button.slot == slot:
            part = {Kind.URL: "End of the address", Kind.CODE: "Code"}.get(slot.kind, "Payload")
            return f"{part} for “{button.label}”"
    return f"{{{{{slot.variable}}}}}" + f" in the {'header' if slot.key == HEADER else 'message'}"


def _hint(slot: Slot) -> str:
    if slot.is_media:
        return "https://"
    return f"Such as {slot.example}" if slot.example else "Text, or a field"
