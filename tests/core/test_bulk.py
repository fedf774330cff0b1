from contacts.models import Contact
from core.bulk import Snapshot, update_rows
from tests.factories.contacts import ContactFactory


def test_only_the_fields_that_changed_in_some_row_are_written(db, django_assert_num_queries):
    asha, ravi = people = [ContactFactory(name=name) for name in ("Asha", "Ravi")]
    snapshot = Snapshot(people, ["name", "language", "time_zone"])
    with django_assert_num_queries(0):
        update_rows(people, snapshot.changed_fields())

    asha.name, ravi.language = "Asha Rao", "hi"
    assert snapshot.changed_fields() == ["name", "language"]
    update_rows(people, snapshot.changed_fields())
    saved = Contact.objects.order_by("pk").values_list("name", "language")
    assert list(saved) == [("Asha Rao", ""), ("Ravi", "hi")]


def test_a_snapshot_saves_only_the_rows_that_changed(db, django_assert_num_queries):
    asha, ravi = people = [ContactFactory(name=name) for name in ("Asha", "Ravi")]
    snapshot = Snapshot(people, ["name", "language"])
    with django_assert_num_queries(0):
        snapshot.save()

    asha.name = "Asha Rao"
    Contact.objects.filter(pk=ravi.pk).update(name="Ravi Iyer")
    snapshot.save()
    assert [one.name for one in Contact.objects.order_by("pk")] == ["Asha Rao", "Ravi Iyer"]
