"""The three roles. `migrate` makes their groups and puts their permissions back as listed here."""

from django.contrib.auth.models import Group, Permission, User
from django.db.models import Q, QuerySet


def _on(model: str, actions: str) -> set[str]:
    app, name = model.split(".")
    return {f"{app}.{action}_{name}" for action in actions.split()}


MARKETER = {
    *_on("campaigns.campaign", "view add change"),
    *_on("campaigns.event", "view"),
    *_on("campaigns.joinlink", "view add change delete"),
    *_on("campaigns.template", "view add"),
    *_on("campaigns.testrecipient", "view"),
    *_on("contacts.contact", "view add change export"),
    *_on("contacts.import", "view add"),
    *_on("contacts.segment", "view add change delete"),
    *_on("contacts.tag", "view add change delete"),
    *_on("deliveries.delivery", "view export"),
    *_on("optouts.consent", "view"),
}
SUPPORT = {
    *_on("contacts.contact", "view"),
    *_on("deliveries.attempt", "view"),
    *_on("deliveries.delivery", "view review"),
    *_on("deliveries.reply", "view answer"),
    *_on("deliveries.savedreply", "view add change delete"),
    *_on("optouts.consent", "view add"),
    *_on("optouts.consentevent", "view"),
    *_on("optouts.review", "view change"),
}
ADMIN = {
    *MARKETER,
    *SUPPORT,
    *_on("admin.logentry", "view"),
    *_on("auth.user", "view add change"),
    *_on("campaigns.number", "view add change"),
    *_on("campaigns.policy", "view change"),
    *_on("campaigns.price", "view add change delete"),
    *_on("campaigns.testrecipient", "add change delete"),
    *_on("config.apikey", "view add change"),
    *_on("core.endpoint", "view add change delete"),
    *_on("deliveries.heartbeat", "view"),
    *_on("deliveries.person", "erase"),
    *_on("deliveries.setaside", "view"),
    *_on("django_q.failure", "view"),
    *_on("django_q.ormq", "view"),
    *_on("django_q.schedule", "view"),
    *_on("django_q.success", "view"),
    *_on("optouts.consent", "lift import export"),
    *_on("optouts.rule", "view add change delete"),
}
ROLES = {"Marketer": MARKETER, "Support": SUPPORT, "Admin": ADMIN}


def install() -> None:
    rows = Permission.objects.values_list("content_type__app_label", "codename", "pk")
    ids = {f"{app}.{codename}": pk for app, codename, pk in rows}
    for name, permissions in ROLES.items():
        group, _ = Group.objects.get_or_create(name=name)
        group.permissions.set(ids[permission] for permission in permissions & ids.keys())


def grantable_by(user: User) -> QuerySet[Group]:
    """The groups that give nothing which this user lacks."""
    return Group.objects.exclude(permissions__in=_lacked_by(user)).order_by("name")


def may_manage(manager: User, user: User) -> bool:
    """Whoever can set a user's password can become them, so the user must not hold more."""
    if manager.is_superuser:
        return True
    return not user.is_superuser and not _lacked_by(manager).filter(_held_by(user)).exists()


def _lacked_by(user: User) -> QuerySet[Permission]:
    if user.is_superuser:
        return Permission.objects.none()
    return Permission.objects.exclude(pk__in=Permission.objects.filter(_held_by(user)))


def _held_by(user: User) -> Q:
    # Not `get_all_permissions`, which is empty for someone who is switched off for now.
    return Q(user=user) | Q(group__user=user)
