"""Who did what, written to the admin's own log."""

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model

from core import clock

# A signed-in user, or the name of a way in that has none, such as an API key.
Actor = User | str
COMMAND_LINE = "command line"
PRODUCT = "Reprise"  # For what it does by itself.


def log(actor: Actor, subject: Model | type[Model], message: str) -> None:
    """Record an act on one row, or on a whole table, as with an export."""
    row = subject if isinstance(subject, Model) else None
    LogEntry.objects.create(
        action_time=clock.now(),
        user=actor if isinstance(actor, User) else _stand_in(actor),
        content_type=ContentType.objects.get_for_model(subject),
        object_id=str(row.pk) if row else None,
        object_repr=str(row or subject._meta.verbose_name_plural)[:200],
        action_flag=CHANGE,
        change_message=message,
    )


def _stand_in(name: str) -> User:
    # The admin's log needs a user. No form accepts brackets in a name, so no person has this one.
    user, _ = User.objects.get_or_create(
        username=f"[{name}]"[:150], defaults={"is_active": False, "password": "!"}
    )
    return user
