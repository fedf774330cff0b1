"""One login for each role."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User

from config.roles import ROLES

# No secret: the demo listens on this machine only, and holds nothing real.
PASSWORD = "demo"
LOGINS = {role.lower(): role for role in ROLES}


def create() -> dict[str, User]:
    hashed, team = make_password(PASSWORD), {}
    for username, role in LOGINS.items():
        team[username] = User.objects.create(username=username, password=hashed, is_staff=True)
        team[username].groups.add(Group.objects.get(name=role))
    return team
