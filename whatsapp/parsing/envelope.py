"""Meta's envelope: entries, their changes, and each change's value."""

from collections.abc import Iterator
from functools import cached_property

from whatsapp import values
from whatsapp.events import Event, Preference, Signup
from whatsapp.parsing import accounts, parts
from whatsapp.parsing.parts import Sender, identify, unreadable
from whatsapp.values import Json

_ONLY_STATUSES = {"messaging_product", "metadata", "contacts", "statuses"}


def read(document: Json) -> Iterator[Event]:
    for entry in values.items(document["entry"]):
        if not isinstance(entry, dict) or "changes" not in entry:
            yield unreadable("An entry holds no changes.", entry)
            continue
        for change in values.items(entry["changes"]):
            yield from _read_change(change, entry)


def _read_change(change: object, entry: Json) -> Iterator[Event]:
    if not isinstance(change, dict) or not isinstance(value := change.get("value"), dict):
        yield unreadable("A change holds no value.", change)
    elif reader := accounts.READERS.get(values.text(change.get("field"))):
        yield reader(value, values.identifier(entry.get("id")), values.moment(entry.get("time")))
    else:
        field = change.get("field")
        yield from read_value(value, backfill=field == "history", standby=field == "standby")


def read_value(value: Json, *, backfill: bool = False, standby: bool = False) -> Iterator[Event]:
    """A change's value, which is also the whole body from a gateway that sends no envelope."""
    metadata = values.mapping(value.get("metadata"))
    number_id = values.identifier(metadata.get("phone_number_id") or value.get("phone_number_id"))
    contacts = _Contacts(value)
    for part in values.items(value.get("statuses")):
        status = values.mapping(part)
        ids = status.get("recipient_id"), status.get("recipient_user_id")
        person = identify(*ids)
        is_whole = person.phone and person.user_id
        yield from parts.read_status(status, number_id, person if is_whole else contacts.find(*ids))
    if value.keys() <= _ONLY_STATUSES:  # As nearly every body is.
        return

    business = identify(metadata.get("display_phone_number"), None).phone
    for part in values.items(value.get("messages")):
        message = values.mapping(part)
        person = contacts.find(message.get("from"), message.get("from_user_id"))
        if not (backfill and _is_echo(message, person, business)):
            yield from parts.read_message(
                message, number_id, person, backfill=backfill, standby=standby
            )
    for part in values.items(value.get("standby")):
        shared = {"metadata": {"phone_number_id": number_id}, "contacts": value.get("contacts")}
        yield from read_value(shared | values.mapping(part) | {"standby": None}, standby=True)
    for chunk in values.items(value.get("history")):
        for thread in values.items(values.mapping(chunk).get("threads")):
            yield from _read_thread(values.mapping(thread), number_id, business)
    for part in values.items(value.get("user_preferences")):
        preference = values.mapping(part)
        person = contacts.find(preference.get("wa_id"), preference.get("user_id"))
        yield from _read_preference(preference, number_id, person)
    for part in values.items(value.get("user_id_update")):
        yield from _read_new_user_id(values.mapping(part), number_id)
    for error in values.items(value.get("errors")):
        yield unreadable("Meta reported an error that concerns no one message.", error)


def _read_thread(thread: Json, number_id: str, business: str) -> Iterator[Event]:
    """A chat's history holds both sides of it. Only what the customer wrote is read."""
    context = values.mapping(thread.get("context"))
    customer = identify(context.get("wa_id") or thread.get("id"), context.get("user_id"))
    for message in map(values.mapping, values.items(thread.get("messages"))):
        sender = identify(message.get("from"), message.get("from_user_id"))
        # By the last digits, as WhatsApp may spell the front of a number in two ways.
        is_other = sender.phone and customer.phone and sender.phone[-8:] != customer.phone[-8:]
        # A placeholder's caption follows in a body of its own, under the same id.
        is_placeholder = message.get("type") == "media_placeholder"
        if not (is_other or is_placeholder or _is_echo(message, sender, business)):
            person = Sender(sender.phone or customer.phone, sender.user_id or customer.user_id)
            yield from parts.read_message(message, number_id, person, backfill=True)


def _is_echo(message: Json, sender: Sender, business: str) -> bool:
    """Whether the business itself sent this message of a history."""
    if values.mapping(message.get("history_context")).get("from_me") is True:
        return True
    if business and sender.phone:
        return sender.phone == business
    recipient = identify(message.get("to"), message.get("to_user_id"))
    return recipient.address not in ("", business)


def _read_preference(part: Json, number_id: str, person: Sender) -> Iterator[Event]:
    choice = values.text(part.get("value")).lower()
    category = values.text(part.get("category")).lower() or "marketing_messages"
    at = values.moment(part.get("timestamp"))
    if choice not in ("stop", "resume", "signup") or category != "marketing_messages":
        yield unreadable("A preference is neither a stop nor a resume of marketing.", part)
    elif not person.address:
        yield unreadable("A preference does not say whose it is.", part)
    elif choice == "signup":
        signup_id = values.identifier(part.get("signup_id"))
        yield Signup(number_id, at, person.phone, person.user_id, signup_id)
    else:
        yield Preference(number_id, at, person.phone, person.user_id, stopped=choice == "stop")


def _read_new_user_id(part: Json, number_id: str) -> Iterator[Event]:
    ids = values.mapping(part.get("user_id"))
    old, new = identify(None, ids.get("previous")), identify(part.get("wa_id"), ids.get("current"))
    if old.user_id and new.user_id:
        yield from parts.identity_changes(number_id, part.get("timestamp"), old, new)
    else:
        yield unreadable("A change of user id lacks the old id or the new one.", part)


class _Contacts:
    """The value's `contacts`, which give the name and whichever id a part leaves out."""

    def __init__(self, value: Json) -> None:
        self._listed = value.get("contacts")

    @cached_property
    def _known(self) -> dict[str, Sender]:
        known: dict[str, Sender] = {}
        for contact in map(values.mapping, values.items(self._listed)):
            name = values.mapping(contact.get("profile")).get("name")
            person = identify(contact.get("wa_id"), contact.get("user_id"), name)
            known[person.phone] = known[person.user_id] = person
        known.pop("", None)
        return known

    def find(self, wa_id: object, user_id: object) -> Sender:
        named = identify(wa_id, user_id)
        known = self._known.get(named.user_id) or self._known.get(named.phone)
        if known is None:
            return named
        return Sender(named.phone or known.phone, named.user_id or known.user_id, known.name)
