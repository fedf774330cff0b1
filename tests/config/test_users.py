import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django_q.models import Schedule

from config import roles
from core import audit
from tests.factories.users import PASSWORD, UserFactory

USERS = "/admin/auth/user/"
NEW_PASSWORD = {"password1": "another made-up one", "password2": "another made-up one"}


@pytest.fixture
def admin(client, db):
    user = UserFactory(role="Admin")
    client.force_login(user)
    return user


def group(name):
    return Group.objects.get(name=name).pk


@pytest.mark.parametrize("name", roles.ROLES)
def test_each_role_exists_with_every_permission_that_it_lists(db, name):
    assert UserFactory(role=name).get_all_permissions() == roles.ROLES[name]


def test_migrate_puts_a_changed_role_back(transactional_db):
    Group.objects.get(name="Support").permissions.clear()
    call_command("migrate", verbosity=0)
    assert UserFactory(role="Support").get_all_permissions() == roles.SUPPORT


def test_an_admin_adds_a_marketer_in_one_step(client, admin):
    form = {"username": "mira", "groups": [group("Marketer")], **NEW_PASSWORD}
    assert client.post(f"{USERS}add/", form).status_code == 302
    mira = User.objects.get(username="mira")
    assert mira.is_staff
    assert mira.check_password(NEW_PASSWORD["password1"])
    assert mira.get_all_permissions() == roles.MARKETER


def test_an_admin_cannot_make_a_superuser(client, admin):
    more = {"is_superuser": "on", "is_active": "on", "user_permissions": [1]}
    client.post(f"{USERS}add/", {"username": "mira", **NEW_PASSWORD, **more})
    for user in (User.objects.get(username="mira"), admin):
        response = client.post(f"{USERS}{user.pk}/change/", {"username": user.username, **more})
        assert response.status_code == 302
    assert not User.objects.filter(is_superuser=True).exists()
    assert not User.user_permissions.through.objects.exists()


def test_an_admin_cannot_hand_out_a_group_that_holds_more(client, admin):
    wider = Group.objects.create(name="Wider")
    wider.permissions.set(UserFactory(permissions=["auth.change_group"]).user_permissions.all())
    response = client.post(f"{USERS}add/", {"username": "x", "groups": [wider.pk], **NEW_PASSWORD})
    assert "groups" in response.context["adminform"].form.errors


@pytest.mark.parametrize("is_active", [True, False])
@pytest.mark.parametrize("more", [{"is_superuser": True}, {"permissions": ["auth.change_group"]}])
def test_an_admin_cannot_take_over_someone_who_holds_more(client, admin, more, is_active):
    other = UserFactory(is_active=is_active, **more)
    assert client.post(f"{USERS}{other.pk}/password/", NEW_PASSWORD).status_code == 403
    assert client.post(f"{USERS}{other.pk}/change/", {"username": "mine"}).status_code == 403
    assert other.password.split("$")[-1][:6] not in client.get(f"{USERS}{other.pk}/change/").text
    other.refresh_from_db()
    assert other.check_password(PASSWORD)


def test_an_admin_cannot_lock_themselves_out(client, admin):
    client.post(f"{USERS}{admin.pk}/change/", {"username": "renamed"})
    admin.refresh_from_db()
    assert (admin.username, admin.is_active, admin.groups.get().name) == ("renamed", True, "Admin")


def test_a_stand_in_is_in_the_audit_log_but_is_no_user(client, admin):
    audit.log(audit.COMMAND_LINE, Group, "Exported <b>everything</b>.")
    stand_in = User.objects.get(username="[command line]")
    assert "[command line]" not in client.get(USERS).text
    assert client.post(f"{USERS}{stand_in.pk}/password/", NEW_PASSWORD).status_code == 404
    log = client.get("/admin/admin/logentry/").text
    assert "[command line]" in log
    assert "Exported &lt;b&gt;everything" in log


def test_the_audit_log_costs_the_same_however_long_it_is(
    client, admin, django_assert_max_num_queries
):
    for user in UserFactory.create_batch(30):
        audit.log(user, user, "Did something.")
    with django_assert_max_num_queries(10):
        client.get("/admin/admin/logentry/")


def test_not_even_a_superuser_changes_history_a_schedule_or_a_built_in_role(client, db):
    user = UserFactory(is_superuser=True)
    client.force_login(user)
    audit.log(user, user, "Did something.")
    schedule = Schedule.objects.create(func="math.floor")
    for row in (
        f"admin/logentry/{LogEntry.objects.get().pk}",
        f"django_q/schedule/{schedule.pk}",
        f"auth/group/{group('Admin')}",
    ):
        assert client.get(f"/admin/{row}/change/").status_code == 200
        assert client.post(f"/admin/{row}/change/").status_code == 403
        assert client.post(f"/admin/{row}/delete/", {"post": "yes"}).status_code == 403
    assert client.post("/admin/django_q/schedule/add/").status_code == 403
    assert client.post(f"{USERS}{user.pk}/delete/", {"post": "yes"}).status_code == 403
