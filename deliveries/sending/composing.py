from campaigns.messages.composer import Composed, Composer, MissingValue, TooLong
from contacts.models import Contact
from deliveries.rules.outcomes import Reason
from deliveries.sending.links import link_for


def compose(composer: Composer, contact: Contact, delivery_id: int) -> Composed | Reason:
    """The person's message, or the gate's reason why it cannot be filled in."""
    try:
        return composer.compose(contact, link_for(delivery_id) if composer.uses_link else "")
    except MissingValue:
        return Reason.MISSING_VALUE
    except TooLong:
        return Reason.TOO_LONG
