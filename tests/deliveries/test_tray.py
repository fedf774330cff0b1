import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from deliveries.inbox import tray
from deliveries.models import Webhook

pytestmark = pytest.mark.django_db(transaction=True)
BODIES = [b"%d" % n for n in range(8)]


def arrive_together(failures=0):
    """The bodies that were acknowledged, and how many rows each statement held."""
    statements = []

    def watch(execute, sql, values, many, context):
        statements.append(len(values) // 6)
        if len(statements) <= failures:
            raise OperationalError("The database went away.")
        return execute(sql, values, many, context)

    def store(body):
        try:
            with connection.execute_wrapper(watch):
                tray.store(tray.Letter("meta", "", body, "1", timezone.now(), urgent=False))
            assert body in stored()
            return body
        except OperationalError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(len(BODIES)) as pool:
        with tray._turn:
            answers = pool.map(store, BODIES)
            while tray._waiting.qsize() < len(BODIES):
                time.sleep(0.001)
        return sorted(filter(None, answers)), statements


def stored():
    return sorted(bytes(body) for body in Webhook.objects.values_list("body", flat=True))


def test_webhooks_that_arrive_together_share_a_statement_and_each_waits_for_it():
    assert arrive_together() == (BODIES, [8])
    assert stored() == BODIES


def test_a_shared_statement_that_fails_loses_no_webhook_that_was_acknowledged():
    acknowledged, statements = arrive_together(failures=1)
    assert len(acknowledged) == 7
    assert stored() == acknowledged
    assert statements == [8] + [1] * 7
