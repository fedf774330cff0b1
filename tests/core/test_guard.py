import re
import threading
from datetime import datetime, timedelta

import pytest
from django import forms
from django.db import connection
from django.http import QueryDict
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from campaigns import switch
from campaigns.models import Policy
from config.api import keys
from config.api.models import ApiKey
from core.guard import repeats
from core.guard.stale import GuardedForm, require_unchanged, shown_input
from core.models import Submission
from core.refusals import Refusal
from deliveries.housekeeping.pruning import prune
from tests.fixtures.guard import hidden_inputs

SITE = "http://testserver"
NEW_KEY = {"name": "Web shop", "scopes": "read", "per_minute": 60}


def value_of(name, html):
    return re.search(rf'name="{name}" value="([^"]+)"', str(html))[1]


def key_form(client):
    url = reverse("admin:config_apikey_add")
    token = value_of("csrfmiddlewaretoken", client.get(url).text)
    return url, {**NEW_KEY, "csrfmiddlewaretoken": token}


def test_a_form_sent_twice_acts_once_and_answers_alike(admin_client):
    url, data = key_form(admin_client)
    first, second = admin_client.post(url, data), admin_client.post(url, data)
    assert ApiKey.objects.count() == 1
    assert second.text == first.text
    assert re.search(r"rp_\w{48}", first.text)[0] not in Submission.objects.get().answer


def test_the_same_values_from_a_new_page_are_a_new_decision(admin_client):
    for _ in range(2):
        admin_client.post(*key_form(admin_client))
    assert ApiKey.objects.count() == 2


def test_a_second_click_waits_for_the_first_answer(transactional_db, admin_user, monkeypatch):
    one, other = Client(), Client()
    for client in (one, other):
        client.force_login(admin_user)
    url, data = key_form(one)
    issue, waiting, answers = keys.issue, threading.Event(), []

    def click_again():
        answers.append(other.post(url, data))
        connection.close()

    def issue_slowly(*args, **kwargs):
        second.start()
        assert waiting.wait(20)
        return issue(*args, **kwargs)

    second = threading.Thread(target=click_again)
    monkeypatch.setattr(keys, "issue", issue_slowly)
    monkeypatch.setattr(repeats.time, "sleep", lambda seconds: waiting.set())
    first = one.post(url, data)
    second.join()
    assert ApiKey.objects.count() == 1
    assert answers[0].text == first.text


def test_a_form_whose_first_sending_never_finished_is_not_acted_on(admin_client, monkeypatch):
    url, data = key_form(admin_client)
    admin_client.post(url, data)
    Submission.objects.update(answer="")
    monkeypatch.setattr(repeats, "LONGEST_WAIT", 0.01)
    assert "has not finished" in admin_client.post(url, data, follow=True).text
    assert ApiKey.objects.count() == 1


@pytest.mark.parametrize(("minutes", "marks"), [(10, {}), (0, {"restored": ""})])
def test_an_old_answer_is_not_passed_off_as_a_new_one(admin_client, clock, minutes, marks):
    url, data = key_form(admin_client)
    admin_client.post(url, data)
    clock.shift(timedelta(minutes=minutes))
    again = admin_client.post(url, data | marks, follow=True, headers={"Referer": SITE + url})
    assert "nothing was done this time" in again.text
    assert ApiKey.objects.count() == 1


def test_answers_are_pruned_after_a_few_days(admin_client):
    admin_client.post(*key_form(admin_client))
    for days, left in [(1, 1), (4, 0)]:
        prune(timezone.now() + timedelta(days=days))
        assert Submission.objects.count() == left


@pytest.mark.parametrize(("site", "status"), [(SITE, 302), ("http://x.test", 403)])
def test_only_our_own_page_is_forgiven_a_wrong_token(admin_user, site, status):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin_user)
    url = reverse("admin:config_apikey_add")
    assert client.post(url, NEW_KEY, headers={"Referer": site + url}).status_code == status
    assert not ApiKey.objects.exists()


def test_an_old_page_does_not_undo_a_stop_that_it_never_showed(admin_client, admin_user):
    switch.set_paused(True, admin_user)
    shown = hidden_inputs(admin_client.get(reverse("admin:campaigns_policy_changelist")), 0)
    switch.set_paused(False, "sami")
    switch.set_paused(True, "sami")
    url = reverse("admin:campaigns_policy_switch")
    assert (
        "is now by [sami]" in admin_client.post(url, {"sending": "on", **shown}, follow=True).text
    )
    assert Policy.load().sending_paused


class Sale(GuardedForm, forms.Form):
    name = forms.CharField()
    retry = forms.BooleanField(label="Retries", required=False)
    size = forms.ChoiceField(choices=[("s", "Small"), ("l", "Large")])
    ends = forms.SplitDateTimeField(required=False)


OPENED = {"name": "Sale", "retry": True, "size": "s", "ends": None}


def sent(stored, shown=None, **typed):
    data = QueryDict(mutable=True)
    data.update({"name": "Sale", "retry": "on", "size": "s", **typed})
    data["shown"] = value_of("shown", shown or Sale(initial=OPENED).shown)
    return Sale(data, initial=OPENED | stored)


def test_a_form_is_valid_when_nothing_changed_behind_it():
    assert sent({}, name="Winter sale").is_valid()


def test_a_stale_form_says_what_changed_and_keeps_both_peoples_work():
    stored = {"retry": False, "size": "l", "ends": datetime.fromisoformat("2027-01-10T18:00")}
    form = sent(stored, name="Winter sale")
    [error] = form.non_field_errors()
    assert "“Retries” is now off; “Size” is now Large; “Ends” is now 2027-01-10, 18:00" in error
    assert [form[name].value() for name in ("name", "retry", "size")] == ["Winter sale", False, "l"]

    form.data["shown"] = value_of("shown", form.shown)
    assert Sale(form.data, initial=OPENED | stored).is_valid()


def test_what_was_typed_stands_when_both_changed_one_field():
    form = sent({"name": "Theirs"}, name="Mine")
    assert "“Name” is now Theirs" in form.non_field_errors()[0]
    assert form["name"].value() == "Mine"


def test_a_stale_button_is_refused_with_what_changed():
    data = {"shown": value_of("shown", shown_input({"State": "draft", "Audience": "vip"}))}
    require_unchanged(data, {"State": "draft", "Audience": "vip"})
    with pytest.raises(Refusal, match="“Audience” is now everyone"):
        require_unchanged(data, {"State": "draft", "Audience": "everyone"})
