"""Meta's envelope: entries, their changes, and each change's value."""

from collections.abc import Iterator

from whatsapp import values
from whatsapp.events import Event, Preference
from whatsapp.values import Json
from whatsapp.webhooks import accounts, parts
from whatsapp.webhooks.parts import Sender, identify, unreadable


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
        yield from read_value(value, backfill=change.get("field") == "history")


def read_value(value: Json, *, backfill: bool = False) -> Iterator[Event]:
    """A change's value, which is also the whole body from a gateway that sends no envelope."""
    number_id = values.identifier(values.mapping(value.get("metadata")).get("phone_number_id"))
    contacts = _Contacts(value)
    for part in values.items(value.get("statuses")):
        status = values.mapping(part)
        person = contacts.find(status.get("recipient_id"), status.get("recipient_user_id"))
        yield from parts.read_status(status, number_id, person)
    for part in values.items(value.get("messages")):
        message = values.mapping(part)
        person = contacts.find(message.get("from"), message.get("from_user_id"))
        yield from parts.read_message(message, number_id, person, backfill=backfill)
    for part in values.items(value.get("user_preferences")):
        preference = values.mapping(part)
        person = contacts.find(preference.get("wa_id"), preference.get("user_id"))
        yield from _read_preference(preference, number_id, person)
    for part in values.items(value.get("user_id_update")):
        yield from _read_new_user_id(values.mapping(part), number_id)
    for error in values.items(value.get("errors")):
        yield unreadable("Meta reported an error that concerns no one message.", error)


def _read_preference(part: Json, number_id: str, person: Sender) -> Iterator[Event]:
    choice = values.text(part.get("value")).lower()
    category = values.text(part.get("category")).lower() or "marketing_messages"
    if choice == "signup":  # Neither a stop nor the end of one.
        return
    if choice not in ("stop", "resume") or category != "marketing_messages":
        yield unreadable("A preference is neither a stop nor a resume of marketing.", part)
    elif not (person.phone or person.user_id):
        yield unreadable("A preference does not say whose it is.", part)
    else:
        at = values.moment(part.get("timestamp"))
        yield Preference(number_id, at, person.phone, person.user_id, stopped=choice == "stop")


def _read_new_user_id(part: Json, number_id: str) -> Iterator[Event]:
    ids = values.mapping(part.get("user_id"))
    old, new = identify(None, ids.get("previous")), identify(None, ids.get("current"))
    if old.user_id and new.user_id:
        yield from parts.identity_changes(number_id, part.get("timestamp"), old, new)
    else:
        yield unreadable("A change of user id lacks the old id or the new one.", part)


class _Contacts:
    """The value's `contacts`, which give the name and whichever id a part leaves out."""

    def __init__(self, value: Json) -> None:
        self._known: dict[str, Sender] = {}
        for contact in map(values.mapping, values.items(value.get("contacts"))):
            name = values.mapping(contact.get("profile")).get("name")
            person = identify(contact.get("wa_id"), contact.get("user_id"), name)
            self._known[person.phone] = self._known[person.user_id] = person
        self._known.pop("", None)

    def find(self, wa_id: object, user_id: object) -> Sender:
        named = identify(wa_id, user_id)
        known = self._known.get(named.user_id) or self._known.get(named.phone)
        if known is None:
            return named
        return Sender(named.phone or known.phone, named.user_id or known.user_id, known.name)
