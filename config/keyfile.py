"""The secret key that Reprise makes for itself when the environment gives none.

The file holds one key a line. Lines after the first are old keys, there only during a rotation.
"""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from config.atomic_files import atomic_write


def new_key() -> str:
    return secrets.token_urlsafe(48)


def load(path: Path) -> list[str]:
    """Read the keys, making the file on first use."""
    if not path.exists():
        # The first to write it wins, so processes that start together agree on one key.
        write(path, [new_key()], overwrite=False)
    return path.read_text().split()


def write(path: Path, keys: Sequence[str], *, overwrite: bool = True) -> None:
    with atomic_write(path, overwrite=overwrite) as file:
        file.writelines(f"{key}\n".encode() for key in keys)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
