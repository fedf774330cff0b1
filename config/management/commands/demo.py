import logging
import os
import threading
import time
from dataclasses import replace
from http.client import HTTPConnection
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from config.demo import scenario, team, workspace
from config.ops.serving import children, ports
from config.ops.serving.supervisor import supervise
from core.commands import BaseCommand
from whatsapp.sandbox import Sandbox

HOST = "127.0.0.1"
WELCOME = """
The demo is ready at {url}/
All of it is simulated: no message reaches anyone. Its data is in {home}.

{logins}

Open the campaign “{campaign}” and press “Skip a day” to watch its retries go out,
or look up {phone} as support. Ctrl-C stops it.
"""


class Command(BaseCommand):
    help = "Serve a simulated shop with weeks of history, apart from any real workspace."
    requires_system_checks = "__all__"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument("--fresh", action="store_true", help="start again with new sample data")

    def handle(self, *, port: int, fresh: bool, **_: Any) -> None:
        ports.require_free(HOST, port)
        os.environ["REPRISE_DEMO_PORT"] = str(port)
        logging.getLogger("config.ops.serving").setLevel(logging.WARNING)
        with workspace.opened(fresh=fresh, report=self._progress) as sandbox:
            threading.Thread(target=self._welcome, args=[sandbox, port], daemon=True).start()
            # The sandbox answers at once, so Ctrl-C need not wait for a slow provider.
            cluster = replace(children.cluster(), grace_seconds=3)
            supervise([cluster, children.web(HOST, port)])

    def _welcome(self, sandbox: Sandbox, port: int) -> None:
        while not _answers(port):
            time.sleep(0.1)
        url = f"http://{HOST}:{port}"
        sandbox.post_to(url)
        logins = (
            f"  {role:<9} username: {name:<9} password: {team.PASSWORD}"
            for name, role in team.LOGINS.items()
        )
        self._say(
            WELCOME.format(
                url=url,
                home=settings.REPRISE_HOME,
                logins="\n".join(logins),
                campaign=scenario.TODAY.sample.name,
                phone=scenario.ASHA,
            )
        )

    def _progress(self, campaign: str) -> None:
        self._say(f"Simulating “{campaign}”…")

    def _say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()


def _answers(port: int) -> bool:
    web = HTTPConnection(HOST, port, timeout=30)
    try:
        web.request("GET", "/healthz")
        return web.getresponse().status == 200
    except OSError:
        return False
    finally:
        web.close()
