"""What Reprise relies on a provider to do. One test sends a message, to the target's phone."""

from contextlib import closing
from dataclasses import replace

from tests.campaigns.files import PNG
from whatsapp import payloads, templates
from whatsapp.client import Client
from whatsapp.errors import Action, explain
from whatsapp.results import Accepted, Refused

NO_SUCH_TEMPLATE = "reprise_contract_no_such_template"


def message(target, template):
    content = templates.content(template, target.language, templates.Layout(), {}, {})
    return payloads.envelope(target.to, content, "reprise-contract")


def test_connecting_reads_the_number_its_rate_and_its_daily_limit(provider):
    number = provider.number()
    assert number.display_phone.startswith("+")
    assert number.rate
    assert number.limit_known


def test_syncing_lists_the_template_as_approved_and_needing_no_values(provider, target):
    listed = {(each["name"], each["language"]): each for each in provider.templates()}
    template = listed[target.template, target.language]
    layout = templates.read(template["components"])
    assert template["status"].upper() == "APPROVED"
    assert layout.body
    assert not any(slot.required for slot in layout.slots)


def test_a_send_is_accepted_with_a_message_id(provider, target):
    result = provider.send(message(target, target.template))
    assert isinstance(result, Accepted), result
    assert result.message_id.startswith("wamid.")


def test_an_upload_gives_an_id(provider):
    assert provider.upload_media("reprise-contract.png", "image/png", PNG).isdigit()


def test_an_unknown_template_is_refused_with_a_code_that_pauses_the_campaign(provider, target):
    result = provider.send(message(target, NO_SUCH_TEMPLATE))
    assert isinstance(result, Refused), result
    assert explain(result.code).action is Action.PAUSE_CAMPAIGN, result


def test_a_wrong_token_is_refused_as_one(target):
    with closing(Client(replace(target.account, token="not-a-token"))) as stranger:
        result = stranger.send(message(target, NO_SUCH_TEMPLATE))
    assert isinstance(result, Refused), result
    assert explain(result.code).credentials, result
