import threading

import pytest
from django.db import connection

from contacts import details
from contacts.details import Details, OptIn, OptOut
from contacts.models import Contact
from contacts.upsert import Result, upsert
from core.refusals import Refusal
from optouts.models import ConsentEvent, Source

MIRA, LEO = "+919000000011", "+919000000012"


def save(*people):
    return upsert(people, source=Source.API, actor="shop key")


def test_each_person_gets_a_result_in_order_and_a_repeat_is_not_new(db):
    results = save(Details(LEO, opt_out=OptOut()), Details(MIRA, opt_in=OptIn("app")), Details(LEO))
    assert results == [Result(True, True), Result(True, False), Result(False, True)]
    assert set(ConsentEvent.objects.values_list("source", "actor")) == {("api", "shop key")}


def test_typed_fields_are_stored_as_an_import_would_store_them():
    assert details.clean_fields({"Order No.": " 7\0 ", "empty": " "}) == {"order_no": "7"}
    with pytest.raises(Refusal, match="no letter or digit"):
        details.clean_fields({"?": "x"})


def test_two_writers_of_the_same_people_create_each_once_and_lose_no_field(transactional_db):
    numbers = [f"+9190001{n:05}" for n in range(200)]
    together, results = threading.Barrier(2), []

    def write(key, order):
        people = [Details(n, fields={key: "1"}, tags=(key,), opt_in=OptIn(key)) for n in order]
        together.wait()
        try:
            results.extend(save(*people))
        finally:
            connection.close()

    writers = [
        threading.Thread(target=write, args=args) for args in [("a", numbers), ("b", numbers[::-1])]
    ]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert (len(results), sum(result.created for result in results)) == (400, 200)
    assert [contact.fields for contact in Contact.objects.all()] == [{"a": "1", "b": "1"}] * 200
