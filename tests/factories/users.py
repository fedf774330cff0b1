import factory
from django.contrib.auth.models import Group, Permission, User

PASSWORD = "a made-up password"


class UserFactory(factory.django.DjangoModelFactory):
    """Staff. Give `role="Marketer"`, `permissions=["app.codename"]` or `is_superuser=True`."""

    class Meta:
        model = User
        skip_postgeneration_save = True

    username = factory.Sequence(lambda n: f"staff{n}")
    email = factory.LazyAttribute(lambda user: f"{user.username}@example.com")
    password = factory.django.Password(PASSWORD)
    is_staff = True

    @factory.post_generation
    def role(user, create, name):
        if name:
            user.groups.add(Group.objects.get(name=name))

    @factory.post_generation
    def permissions(user, create, names):
        for name in names or ():
            app, codename = name.split(".")
            user.user_permissions.add(
                Permission.objects.get(content_type__app_label=app, codename=codename)
            )
