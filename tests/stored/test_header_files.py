"""Release 1.0 kept a campaign's one file in a column of its own."""

AS_IN_1_0 = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

released = [("contacts", "0001_initial"), ("campaigns", "0001_initial")]
get = MigrationExecutor(connection).migrate(released).apps.get_model
make = lambda model, **fields: get(model).objects.create(**fields)
make(
    "campaigns.Campaign",
    tag=make("contacts.Tag", name="vip"),
    number=make("campaigns.Number", phone_number_id="1"),
    template=make("campaigns.Template", name="catalogue"),
    media=make("campaigns.Media", filename="list.pdf", size=4, data=b"%PDF"),
)
"""
AS_NOW = """
from campaigns.models import Campaign
print({key: (str(file), bytes(file.data)) for key, file in Campaign.objects.get().files.items()})
"""


def test_a_campaign_keeps_its_file_through_an_upgrade(new_workspace):
    workspace = new_workspace(migrated=False)
    workspace.python(AS_IN_1_0)

    workspace.run("migrate")

    assert "{'header': ('list.pdf', b'%PDF')}" in workspace.python(AS_NOW)
