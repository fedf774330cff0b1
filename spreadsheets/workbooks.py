"""Turns a workbook (xlsx, xls, xlsb, ods) into CSV.

The parser loads a sheet whole. Two far-apart cells are enough to make it ask for gigabytes, and
it ends the process if it cannot have them. So it runs in a process of its own: see `sheets`.
"""

import json
import re
import shutil
import subprocess
import sys
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO

from spreadsheets import limits
from spreadsheets.limits import BadFile

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
DAMAGED = (
    "The workbook cannot be opened: it is damaged, has a password, or is not a workbook."
    " Save it again as xlsx or CSV."
)
TOO_LARGE = (
    "The workbook is too large: {cause}. Delete the unused rows and columns, or save it as CSV."
)
_DIMENSION = re.compile(rb"<(?:\w+:)?dimension\s+ref=.(?:\w+:)?([A-Z]{1,7})(\d{1,12})")


def is_workbook(file: IO[bytes]) -> bool:
    file.seek(0)
    return file.read(4) in (ZIP, OLE)


def flatten(file: IO[bytes], sheet: str) -> tuple[IO[bytes], list[str]]:
    """A temporary CSV file with one sheet's rows at their own numbers, and notes on the rest."""
    file.seek(0)
    if file.read(4) == ZIP:
        _check_claims(file)
    flat = TemporaryFile()  # noqa: SIM115 (the caller closes it)
    try:
        with NamedTemporaryFile() as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
            copy.flush()
            notes = _convert(copy.name, sheet, flat)
    except BadFile:
        flat.close()
        raise
    flat.seek(0)
    return flat, notes


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > limits.MAX_WORKBOOK_CELLS:
        cause = (
            f"a sheet spans {rows:,} rows by {columns:,} columns,"
            f" and the limit is {limits.MAX_WORKBOOK_CELLS:,} cells"
        )
        raise BadFile(TOO_LARGE.format(cause=cause))


def _check_claims(file: IO[bytes]) -> None:
    """Refuse at once a workbook that says itself that it is past a limit."""
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
                megabytes = limits.MAX_UNPACKED_BYTES // limits.MEGABYTE
                raise BadFile(TOO_LARGE.format(cause=f"it unpacks to over {megabytes:,} MB"))
            for name in archive.namelist():
                if "worksheets/" in name and name.endswith(".xml"):
                    with archive.open(name) as member:
                        if claim := _DIMENSION.search(member.read(4096)):
                            check_cells(int(claim[2]), column_number(claim[1].decode()))
    except BadFile:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        raise BadFile(DAMAGED) from None


@lru_cache(maxsize=1024)
def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _convert(path: str, sheet: str, flat: IO[bytes]) -> list[str]:
    try:
        child = subprocess.run(
            [sys.executable, "-m", "spreadsheets.sheets", path, json.dumps(sheet)],
            cwd=Path(__file__).parent.parent,
            stdout=flat,
            stderr=subprocess.PIPE,
            timeout=limits.MAX_WORKBOOK_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise BadFile(TOO_LARGE.format(cause="it takes too long to open")) from None
    if child.returncode:
        if child.returncode < 0 or re.search(b"MemoryError|limit exceeded", child.stderr):
            raise BadFile(TOO_LARGE.format(cause="its cells do not fit in memory"))
        raise BadFile(DAMAGED)
    answer = json.loads(child.stderr.splitlines()[-1])
    if "refusal" in answer:
        raise BadFile(answer["refusal"])
    return list(answer["notes"])
