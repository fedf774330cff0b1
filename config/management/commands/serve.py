from typing import Any

from django.core.management.base import CommandParser

from config.ops.serving import children, ports
from config.ops.serving.supervisor import supervise
from core.commands import BaseCommand


class Command(BaseCommand):
    help = "Run the web server and the workers, and start either again if it dies or stalls."
    requires_system_checks = "__all__"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        only = parser.add_mutually_exclusive_group()
        only.add_argument("--no-worker", action="store_true", help="run only the web server")
        only.add_argument("--no-web", action="store_true", help="run only the workers")

    def handle(self, *, host: str, port: int, no_worker: bool, no_web: bool, **_: Any) -> None:
        parts = [] if no_worker else [children.cluster()]
        if not no_web:
            ports.require_free(host, port)
            parts.append(children.web(host, port))
            shown = f"[{host}]" if ":" in host and "[" not in host else host
            self.stdout.write(f"Reprise is starting at http://{shown}:{port}/ (Ctrl-C stops it)")
            self.stdout.flush()
        supervise(parts)
