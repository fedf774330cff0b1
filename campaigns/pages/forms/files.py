"""A field for a header's file, which keeps it when the form comes back to be corrected.

A browser never fills a file input in again. So the file is stored as soon as it is found fit, and
the page carries its signed id. `messages.media.prune` deletes those that no campaign takes up.
"""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core import signing
from django.utils.html import format_html
from django.utils.safestring import SafeString

from campaigns.messages import media, media_checks
from campaigns.models import Media
from core.forms import as_field_error
from whatsapp.templates import SlotKind

SALT = "kept file"


class MediaInput(forms.FileInput):
    kept: Media | None = None
    stored: Media | None = None

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return files.get(name) or data.get(f"{name}:kept")

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        html = super().render(name, value, attrs, renderer)
        if self.kept:
            token = signing.dumps(self.kept.pk, salt=SALT)
            html += format_html('<input type="hidden" name="{}:kept" value="{}">', name, token)
        if file := self.kept or self.stored:
            html += format_html('<p class="rp-kept">Using <strong>{}</strong></p>', file)
        return html


class MediaField(forms.FileField):
    """Cleans to the stored `Media`, or to None if no file was chosen."""

    widget: MediaInput

    def __init__(
        self, kind: SlotKind, key: str, stored: Media | None = None, **options: Any
    ) -> None:
        types = ",".join(format.content_type for format in media.formats_of(kind))
        options.setdefault("help_text", f"{media.accepted(kind)}.")
        widget = MediaInput({"accept": types, "data-slot": key})
        super().__init__(required=False, widget=widget, **options)
        self.kind, self.widget.stored = kind, stored

    def clean(self, data: Any, initial: Any = None) -> Media | None:
        if data:
            self.widget.kept = self._kept(data) if isinstance(data, str) else self._store(data)
            if self.widget.kept is None:
                raise forms.ValidationError("Choose the file again.")
        return self.widget.kept

    def keep_from(self, data: Mapping[str, str], name: str) -> None:
        """Take over the file that an earlier form was keeping under this name."""
        self.widget.kept = self._kept(data.get(f"{name}:kept", ""))

    def named_in(self, data: Mapping[str, str], name: str) -> Media | None:
        """A stand-in for a chosen file, of which `reprise/files.js` tells a preview the name."""
        format = media.formats_of(self.kind)[0]
        filename = data.get(f"{name}:named")
        return Media(filename=filename, content_type=format.content_type) if filename else None

    def _store(self, upload: Any) -> Media:
        with as_field_error():
            file = media.read(upload.name, upload)
        if not self._fits(file):
            raise forms.ValidationError(
                f"This {self.kind} header takes {media.accepted(self.kind)}."
            )
        if problem := media_checks.problem_with(file):
            raise forms.ValidationError(problem)
        file.save()
        return file

    def _kept(self, token: str) -> Media | None:
        try:
            file = Media.objects.filter(pk=signing.loads(token, salt=SALT)).first()
        except signing.BadSignature:
            return None
        return file if file and self._fits(file) else None

    def _fits(self, file: Media) -> bool:
        return media.BY_CONTENT_TYPE[file.content_type].kind == self.kind
