"""The campaign form and its variables together, as a campaign that is not saved yet."""

from copy import copy
from typing import Any

from django import forms

from campaigns import editing, options
from campaigns.messages.versions import Version, versions_of
from campaigns.models import Campaign
from campaigns.pages.facts import Facts, stage
from campaigns.pages.forms.campaign import CampaignForm
from campaigns.pages.forms.kinds import SendMode
from campaigns.pages.forms.values import ValuesForm
from core.audit import Actor
from core.guard.stale import GuardedForm


class StoredForm(GuardedForm, forms.Form):
    """Guards the fields of the campaign as it is stored, whichever template is now chosen."""

    def __init__(self, data: Any, campaign: Campaign) -> None:
        stored = Editor(campaign)
        super().__init__(data, initial=stored.form.initial)
        self.campaign, self.fields = campaign, stored.form.fields | stored.values.fields

    def facts(self) -> Facts:
        return stage(self.campaign)


class Editor:
    def __init__(
        self,
        campaign: Campaign,
        data: Any = None,
        files: Any = None,
        preset: dict[str, str] | None = None,
        *,
        guarded: bool = False,
    ) -> None:
        self.campaign = campaign
        self.stored = StoredForm(data, campaign) if guarded else None
        changes: list[Any] = []
        if self.stored and self.stored.is_bound:
            changes, data = list(self.stored.non_field_errors()), self.stored.data
        self.form = CampaignForm(data, campaign, preset or {})
        self.draft = copy(campaign)
        if data is not None:
            self.form.full_clean()
            for change in changes:
                self.form.add_error(None, change)
            self._apply(self.form.options())
            is_other = self.draft.template_id != campaign.template_id
            if is_other or self.form.cleaned_data.get("accept_template"):
                self.draft.content = {}
        self.values = self._values(data, files)
        if data is not None:
            self.values.full_clean()
        self._apply(self._message())

    def versions(self) -> list[Version]:
        return versions_of(self.draft) if self.draft.template_id else []

    def blank_values(self) -> ValuesForm:
        """The variables of a template that was just chosen, keeping what was typed for the last."""
        self.draft.params = {**self.campaign.params, **self.draft.params}
        values = self._values(None, None)
        values.keep_files_in(self.values.data)
        return values

    @property
    def is_triggered(self) -> bool:
        """Even while the event has yet to be named."""
        return bool(self.form["kind"].value() == SendMode.TRIGGER)

    def is_valid(self) -> bool:
        return self.form.is_valid() and self.values.is_valid()

    def starts_at_once(self) -> bool:
        """Would saving set off a campaign that is waiting for its start?"""
        is_moved = self.draft.starts_at != self.campaign.starts_at
        is_scheduled = self.campaign.state == Campaign.State.SCHEDULED
        return is_scheduled and is_moved and self.draft.start_has_passed

    def save(self, actor: Actor) -> Campaign:
        given = {**self.form.options(), **self._message()}
        if self.campaign.pk is None:
            return editing.create(actor, slug=editing.free_slug(given["name"]), **given)
        accept = self.form.cleaned_data["accept_template"]
        return editing.change(self.campaign, actor, accept_template=accept, **given)

    def _values(self, data: Any, files: Any) -> ValuesForm:
        return ValuesForm(
            data,
            files,
            versions=self.versions(),
            params=self.draft.params,
            stored=self.campaign.files,
            locked="params" not in options.editable(self.campaign),
        )

    def _message(self) -> dict[str, Any]:
        if self.values.locked or not self.values.is_bound:
            return {}
        return {"params": self.values.params(), "files": self.values.chosen_files()}

    def _apply(self, given: dict[str, Any]) -> None:
        for name, value in given.items():
            setattr(self.draft, name, value)
