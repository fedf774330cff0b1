"""What a backup says about itself."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from zipfile import ZipFile

from config.ops.backups.schema import Migration
from core.refusals import Refusal

NAME = "reprise-backup.json"
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    taken_at: datetime
    migrations: list[Migration]
    # The generated key file's lines. Empty when SECRET_KEY came from the environment.
    keys: list[str]

    def write(self, archive: ZipFile) -> None:
        archive.writestr(NAME, json.dumps({"format": FORMAT, **asdict(self)}, default=str))

    @classmethod
    def read(cls, archive: ZipFile) -> "Manifest":
        data = json.loads(archive.read(NAME))
        if data["format"] != FORMAT:
            raise Refusal("This backup is from a newer release. Upgrade, then restore it.")
        migrations = [(app, name) for app, name in data["migrations"]]
        return cls(datetime.fromisoformat(data["taken_at"]), migrations, data["keys"])


def entry_for(table: str) -> str:
    return f"tables/{table}.jsonl"
