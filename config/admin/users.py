"""The team's logins. Nobody can hand out, or take over, more than they hold themselves."""

from typing import Any

from axes.utils import reset as lift_lockout
from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from unfold.forms import AdminPasswordChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from config import roles
from config.two_factor import authenticators
from core.admin import ModelAdmin, column
from core.pages import staff

admin.site.unregister([Group, User])


class NewPasswordForm(AdminPasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Passwords are the only way in, so there is no offer to turn one off.
        self.fields.pop("usable_password", None)

    def save(self, commit: bool = True) -> User:
        lift_lockout(username=self.user.username)
        user: User = super().save(commit)
        return user


@admin.register(User)
class UserAdmin(auth.UserAdmin[User], ModelAdmin):
    lede = "Who can sign in, and in which roles. When someone leaves, switch off Active."
    # Not Django's own, which shows part of the password's hash.
    form = forms.ModelForm[User]
    add_form = UserCreationForm
    add_form_template = None
    change_password_form = NewPasswordForm
    change_list_template = "config/users.html"
    list_display = (
        "username",
        column("Name", User.get_full_name),
        *("email", "role_names", "is_active"),
        column("Two-factor", lambda user: "On" if hasattr(user, "authenticator") else "Off"),
        "last_login",
    )
    list_filter = ("is_active",)
    filter_horizontal = ()
    readonly_fields = ("last_login", "new_password")

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        # Names in brackets stand in, in the audit log, for the command line and for API keys.
        users = super().get_queryset(request).exclude(username__startswith="[")
        return users.prefetch_related("groups", "authenticator")

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        access = ["groups"]
        if obj is None:
            access += ["password1", "password2"]
        else:
            access += (
                ["is_active", "is_superuser"] if staff(request).is_superuser else ["is_active"]
            )
            access += ["new_password"] if self.has_change_permission(request, obj) else []
            access += ["last_login"]
        return [
            ("Who", {"fields": ["username", ("first_name", "last_name"), "email"]}),
            ("Access", {"fields": access}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        # So that the last admin cannot lock themselves out.
        own = ("groups", "is_active", "is_superuser") if obj == request.user else ()
        return (*self.readonly_fields, *own)

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return forms.ModelMultipleChoiceField(
            roles.grantable_by(staff(request)),
            label="Roles",
            required=False,
            widget=UnfoldAdminCheckboxSelectMultipleWidget,
            help_text="A marketer runs campaigns. Support handles failures and replies."
            " An admin does both, and looks after numbers, policy and users.",
        )

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        allowed = super().has_change_permission(request, obj)
        return allowed and (obj is None or roles.may_manage(staff(request), obj))

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        # Their part of the audit log would go with them. A leaver is made inactive instead.
        return False

    def requires_two_factor(self) -> bool:
        return authenticators.is_required()

    @admin.display(description="Roles")
    def role_names(self, user: User) -> str:
        names = sorted(group.name for group in user.groups.all())
        return "Superuser" if user.is_superuser else ", ".join(names)

    @admin.display(description="Password")
    def new_password(self, user: User) -> str:
        url = reverse("admin:auth_user_password_change", args=[user.pk])
        return format_html('<a class="rp-link" href="{}">Set a new password</a>', url)


@admin.register(Group)
class GroupAdmin(auth.GroupAdmin, ModelAdmin):
    """For a superuser who needs a further role. The three built in are as `migrate` sets them."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return staff(request).is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        return staff(request).is_superuser and not (obj and obj.name in roles.ROLES)

    has_delete_permission = has_change_permission
