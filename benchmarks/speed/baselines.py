"""The obvious ways to do the same jobs, written as well as they usually are."""

import hmac
import threading
from functools import cache
from queue import SimpleQueue

import requests
from django.core.management import call_command
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django_q.signals import post_spawn

from core import clock
from deliveries import tasks
from deliveries.models import Webhook

THREADS = 256
SECRET = b"sandbox-secret"


def new_session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False  # Reading the environment for each request would halve its speed.
    session.headers["Authorization"] = "Bearer sandbox-token"
    return session


def post(session: requests.Session, url: str, number: int) -> None:
    template = {"name": "hello", "language": {"code": "en_US"}}
    body = {"messaging_product": "whatsapp", "to": f"+9181{number:08}", "type": "template"}
    response = session.post(url, json=body | {"template": template}, timeout=20)
    response.raise_for_status()
    response.json()


def bare_threads(url: str, count: int) -> None:
    numbers: SimpleQueue[int | None] = SimpleQueue()

    def send() -> None:
        session = new_session()
        for number in iter(numbers.get, None):
            post(session, url, number)

    threads = [threading.Thread(target=send) for _ in range(THREADS)]
    for thread in threads:
        thread.start()
    for number in [*range(count), *[None] * THREADS]:
        numbers.put(number)
    for thread in threads:
        thread.join()


one_session = cache(new_session)


def one_message(url: str, number: int) -> None:
    post(one_session(), url, number)


@csrf_exempt
def plain_view(request: HttpRequest) -> HttpResponse:
    signature = "sha256=" + hmac.new(SECRET, request.body, "sha256").hexdigest()
    if not hmac.compare_digest(signature, request.headers["X-Hub-Signature-256"]):
        return HttpResponse(status=403)
    Webhook.objects.create(provider="meta", body=request.body, numbers="1", received_at=clock.now())
    return HttpResponse("OK")


def main(name: str, *arguments: str) -> None:
    if name == "threads":
        bare_threads(arguments[0], int(arguments[1]))
    else:
        post_spawn.disconnect(tasks.wake)  # A cluster that runs only what it is given.
        call_command("qcluster")
