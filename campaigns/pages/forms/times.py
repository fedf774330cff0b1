"""The boxes for a campaign's start and its offer's end."""

from datetime import datetime
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.html import format_html

from campaigns.options import OPTIONS
from core.forms import as_field_error
from core.times import day_end


class DayAndTimeInput(forms.MultiWidget):
    """Two boxes, since a browser will not send a `datetime-local` that has only its date."""

    def __init__(self) -> None:
        day = forms.TextInput({"type": "date", "aria-label": "Day"})
        clock = forms.TextInput({"type": "time", "aria-label": "Time"})
        super().__init__({"": day, "time": clock})

    def render(self, *args: Any, **kwargs: Any) -> Any:
        return format_html('<div class="rp-row">{}</div>', super().render(*args, **kwargs))

    def decompress(self, value: str | None) -> list[str]:
        day, _, clock = (value or "").partition("T")
        return [day, clock]

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        day, clock = super().value_from_datadict(data, files, name)
        return f"{day or ''}T{clock}" if clock else day


class CampaignTimeField(forms.Field):
    """Reads as the command line and the API do. Set `initial` to the campaign's own value."""

    widget = DayAndTimeInput

    def __init__(self, option: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.option = option

    def prepare_value(self, value: datetime | str | None) -> str:
        if not isinstance(value, datetime):
            return value or ""
        local = timezone.localtime(value)
        is_whole_day = self.option == "offer_ends_at" and value == day_end(local.date())
        return f"{local:%Y-%m-%d}" if is_whole_day else f"{local:%Y-%m-%dT%H:%M}"

    def has_changed(self, initial: Any, data: Any) -> bool:
        return not self.disabled and self.prepare_value(initial) != self.prepare_value(data)

    def to_python(self, value: str | None) -> Any:
        # The boxes show neither seconds nor an offset, so what was left alone is not read again.
        if not self.has_changed(self.initial, value):
            return self.initial
        if value and value.startswith("T"):
            raise forms.ValidationError("Give the day as well as the time.")
        with as_field_error():
            return OPTIONS[self.option].clean(value or None)
