"""The secret key that Reprise makes for itself when the environment gives none.

The file holds one key a line. Lines after the first are old keys, there only during a rotation.
"""

import os
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path


def new_key() -> str:
    return secrets.token_urlsafe(48)


def load(path: Path) -> list[str]:
    """Read the keys, making the file on first use."""
    if not path.exists():
        # A link appears whole or not at all, so processes that start together agree on one key.
        with _draft(path, [new_key()]) as draft, suppress(FileExistsError):
            path.hardlink_to(draft)
    return path.read_text().split()


def replace(path: Path, keys: Sequence[str]) -> None:
    with _draft(path, keys) as draft:
        draft.replace(path)


@contextmanager
def _draft(path: Path, keys: Sequence[str]) -> Iterator[Path]:
    """A file beside `path` that is safely on disk and that only its owner can read."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w") as file:
            file.writelines(f"{key}\n" for key in keys)
            file.flush()
            os.fsync(descriptor)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
