import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from deliveries.inbox.writer import FIELDS, ReceivedWebhook, WebhookWriter
from deliveries.models import Webhook

pytestmark = pytest.mark.django_db(transaction=True)
BODIES = [b"%d" % n for n in range(8)]


def arrive_together(failing=None):
    """Seven come while the first is written. Gives the bodies that got a 200, and the rows a go."""
    writer, writing, statements = WebhookWriter(), Event(), []

    def watch(execute, sql, values, many, context):
        writing.set()
        while not statements and len(writer.waiting) < len(BODIES):
            time.sleep(0.001)
        statements.append(len(values) // len(FIELDS))
        if len(statements) == failing:
            raise OperationalError("The database went away.")
        return execute(sql, values, many, context)

    def store(body):
        try:
            with connection.execute_wrapper(watch):
                writer.store(ReceivedWebhook("meta", "", body, "1", timezone.now(), urgent=False))
            assert body in stored()
            return body
        except OperationalError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(len(BODIES)) as pool:
        first = pool.submit(store, BODIES[0])
        writing.wait()
        answers = [*pool.map(store, BODIES[1:]), first.result()]
    assert not writer.waiting
    return sorted(filter(None, answers)), statements


def stored():
    return sorted(bytes(body) for body in Webhook.objects.values_list("body", flat=True))


def test_webhooks_that_arrive_together_share_a_statement_and_each_waits_for_it():
    assert arrive_together() == (BODIES, [1, 7])
    assert stored() == BODIES


def test_a_shared_statement_that_fails_loses_no_webhook_that_was_acknowledged():
    acknowledged, statements = arrive_together(failing=2)
    assert len(acknowledged) == 7
    assert stored() == acknowledged
    assert statements == [1, 7, 6]
