"""Meta's webhooks about templates, numbers and accounts. They name an account, not a number."""

from collections.abc import Callable
from datetime import datetime

from whatsapp import phones, values
from whatsapp.events import AccountChange, Event, TemplateChange
from whatsapp.values import Json

_LIMIT_KEYS = (
    "max_daily_conversations_per_business",
    "max_daily_conversation_per_phone",
    "current_limit",
)
# By event, or for DISABLED_UPDATE by the state of the ban: whether campaigns are blocked, and why.
_STANDING = {
    "DISABLE": (True, "Meta has disabled the account."),
    "REINSTATE": (False, "Meta has reinstated the account."),
    "SCHEDULE_FOR_DISABLE": (None, "Meta plans to disable the account."),
    "ACCOUNT_DELETED": (True, "The account was deleted at Meta."),
    "ACCOUNT_OFFBOARDED": (True, "The account was disconnected from the Cloud API."),
    "PARTNER_REMOVED": (True, "The account is no longer shared with its provider."),
    "PARTNER_APP_UNINSTALLED": (True, "The provider's app was removed from the account."),
    "ACCOUNT_RECONNECTED": (False, "The account is connected to the Cloud API again."),
    "ACCOUNT_VIOLATION": (None, "Meta says that the account broke its policy."),
}


def _template(value: Json, account_id: str, at: datetime | None) -> TemplateChange:
    # In an advance notice `new_category` is the present one and `correct_category` the future one.
    category = value.get("new_category") or value.get("message_template_category")
    reason = (
        values.mapping(value.get("rejection_info")).get("reason")
        or values.mapping(value.get("other_info")).get("description")
        or value.get("reason")
    )
    return TemplateChange(
        account_id,
        at,
        template_id=values.identifier(value.get("message_template_id")),
        name=values.text(value.get("message_template_name"), 512),
        language=values.text(value.get("message_template_language"), 20).replace("-", "_"),
        status=_word(value.get("event")),
        category=_word(category),
        quality=_word(value.get("new_quality_score")),
        reason="" if reason == "NONE" else values.text(reason, 500),
    )


def _capability(value: Json, account_id: str, at: datetime | None) -> AccountChange:
    limit = next((value[key] for key in _LIMIT_KEYS if value.get(key) is not None), None)
    people = values.messaging_limit(limit)
    return AccountChange(
        account_id,
        at,
        event=_word(value.get("event")) or "CAPABILITY_UPDATE",
        display_phone=phones.from_wa_id(values.identifier(value.get("display_phone_number"))),
        # A tier that we cannot read must not pass for no limit at all.
        limit_changed=people is not None or _word(limit) in ("TIER_UNLIMITED", "UNLIMITED", "-1"),
        messaging_limit=people,
    )


def _account(value: Json, account_id: str, at: datetime | None) -> AccountChange:
    event = _word(value.get("event"))
    states = values.items(values.mapping(value.get("ban_info")).get("waba_ban_state"))
    blocked, detail = _STANDING.get(_word(states[0]) if states else event, (None, ""))
    for restriction in map(values.mapping, values.items(value.get("restriction_info"))):
        if _word(restriction.get("restriction_type")) == "RESTRICTED_BIZ_INITIATED_MESSAGING":
            ends = values.moment(restriction.get("expiration"))
            until = f" until {ends.day} {ends:%b %Y, %H:%M} UTC" if ends else ""
            blocked, detail = True, f"Meta has barred the account from starting chats{until}."
    phone = ""
    if blocked and (disconnection := values.mapping(value.get("disconnection_info"))):
        why = _word(disconnection.get("reason")).replace("_", " ").lower() or "no reason given"
        detail = f"The WhatsApp Business app's number was disconnected from the Cloud API ({why})."
        phone = phones.from_wa_id(values.identifier(value.get("phone_number")))
    # News for a partner comes under the partner's own id, and names the account inside.
    named = values.identifier(values.mapping(value.get("waba_info")).get("waba_id"))
    return AccountChange(named or account_id, at, event, phone, blocked, detail)


def _word(value: object) -> str:
    return values.text(value, 60).upper()


READERS: dict[str, Callable[[Json, str, datetime | None], Event]] = {
    "message_template_status_update": _template,
    "message_template_quality_update": _template,
    "message_template_components_update": _template,
    "template_category_update": _template,
    "phone_number_quality_update": _capability,
    "business_capability_update": _capability,
    "account_update": _account,
}
