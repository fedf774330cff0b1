"""Each reason in plain words: why it held a message back, and what staff can do about it."""

from typing import NamedTuple

from deliveries.rules.outcomes import Reason


class Words(NamedTuple):
    # Follows "because". `{name}` is the person.
    why: str
    advice: str


WORDS = {
    Reason.CANCELLED: Words("the campaign was cancelled", "Nothing more goes from that campaign."),
    Reason.OFFER_ENDED: Words(
        "the offer ended, or would have, before it could go",
        "A marketer can move the offer's end later, which plans the retries that then fit.",
    ),
    Reason.OPTED_OUT: Words(
        "{name} had opted out", "Only the person can ask for messages again. Do not resend."
    ),
    Reason.NO_CONSENT: Words(
        "we had no record that {name} agreed to get this kind of message",
        "If they did agree, import the opt-in with its source. They then get later campaigns.",
    ),
    Reason.NUMBER_CHANGED: Words(
        "{name} had changed number, and the old one may now be a stranger's",
        "Their contact moves once WhatsApp tells us the new number. Do not write to the old one.",
    ),
    Reason.INACTIVE: Words(
        "{name} had not read, replied or clicked in 90 days, and our policy leaves such people out",
        "They may only have read receipts off. Once they write to you, they get later campaigns.",
    ),
    Reason.HOLDOUT: Words(
        "{name} was drawn for the holdout group, which gets nothing",
        "This is on purpose: the group shows what would have happened without the campaign.",
    ),
    Reason.CONVERTED: Words("{name} had already taken up the offer", "Nothing to do."),
    Reason.UNDELIVERABLE: Words(
        "our last two messages could not reach this number",
        "Check the number. Once it works, clear the mark on the person's page.",
    ),
    Reason.US_PAUSED: Words(
        "Meta has paused marketing messages to US numbers",
        "Waiting does not help. An offer can go within 24 hours of their writing to you.",
    ),
    Reason.MISSING_VALUE: Words(
        "the message needs a detail that we do not have for {name}",
        "Fill in the contact's details, or give the variable a fallback in the next campaign.",
    ),
    Reason.TOO_LONG: Words(
        "with {name}'s details filled in, it was longer than WhatsApp allows",
        "Shorten the contact's details, or the values of the next campaign.",
    ),
    Reason.WINDOW_CLOSED: Words(
        "it could go only in answer to {name}'s message, and was called off or ran out of time",
        "It can go when they next write, while the offer lasts.",
    ),
    Reason.PAUSED: Words("sending was paused", "Nothing goes while a pause lasts."),
    Reason.REVIEW: Words(
        "a message from {name} that may be an opt-out had not been reviewed",
        "Decide about such messages under Possible opt-outs.",
    ),
    Reason.COOLDOWN: Words(
        "WhatsApp had held back a message to {name} less than 24 hours before",
        "Trying sooner fails again, and can lock the person out for a further day.",
    ),
    Reason.RESTING: Words(
        "WhatsApp had held back three campaigns in a row, so we gave {name} a rest",
        "An offer can still go within 24 hours of their writing to you.",
    ),
    Reason.FREQUENCY_CAP: Words(
        "{name} had had as much of our marketing lately as our own limit allows",
        "The limit is in the sending policy. It counts other tools' offers from a watched number.",
    ),
    Reason.QUIET_HOURS: Words(
        "of the quiet hours where {name} is",
        "The hours are in the sending policy, or the campaign.",
    ),
    Reason.MESSAGING_LIMIT: Words(
        "we had reached Meta's limit of people for 24 hours",
        "Meta raises the limit as a business sends well-received messages.",
    ),
    Reason.THROTTLED: Words(
        "WhatsApp was busy or out of reach", "Sending slows down and carries on by itself."
    ),
    Reason.RETRIES_USED: Words(
        "every allowed retry was held back too",
        "The offer can still go within 24 hours of their writing to you.",
    ),
    Reason.RETRY_OFF: Words(
        "retries are off for this campaign",
        "A marketer can turn retries on, or you can ask for one.",
    ),
}
# Their advice holds for most people. For one person, the rules are asked instead.
USUALLY = {
    *(Reason.OFFER_ENDED, Reason.RETRY_OFF, Reason.RETRIES_USED, Reason.RESTING),
    *(Reason.US_PAUSED, Reason.WINDOW_CLOSED, Reason.UNDELIVERABLE, Reason.REVIEW),
}


def why(reason: str, name: str) -> str:
    return WORDS[Reason(reason)].why.format(name=name)


def advice(reason: str) -> str:
    return WORDS[Reason(reason)].advice if reason else ""
