"""An upload, kept in the database in pieces and read back as if it were a file."""

import io
from dataclasses import asdict
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import User

import spreadsheets
from contacts.imports import guessing
from contacts.imports.plans import Plan
from contacts.models import Import, UploadPiece
from optouts.common.refusals import Refusal
from spreadsheets import Layout, Table, Unreadable
from spreadsheets.cells import tidy

PIECE = 256 * 1024
GONE = "The uploaded file has been deleted. Upload it again."


def receive(
    file: IO[bytes], filename: str, user: User, *, encoding: str = "", sheet: str = ""
) -> Import:
    """Store a draft, with a guess at its plan.

    A workbook is stored as the text that it was turned into, so that it is unpacked only once.
    """
    try:
        table = spreadsheets.read(file, encoding=encoding, sheet=sheet)
    except Unreadable as error:
        raise Refusal(str(error)) from error
    with table:
        if not table.layout.rows:
            raise Refusal("The file has a header, but no rows below it.")
        roles = guessing.for_review(table.header, table.sample())
        job = Import.objects.create(
            filename=tidy(filename)[:255],
            user=user,
            layout=asdict(table.layout),
            plan=asdict(Plan(roles, region=settings.DEFAULT_REGION or "")),
        )
        table.file.seek(0)
        for number, data in enumerate(iter(lambda: table.file.read(PIECE), b"")):
            UploadPiece.objects.create(job=job, number=number, data=data)
            job.size += len(data)
    job.has_upload = True
    job.save(update_fields=["size", "has_upload"])
    return job


def open_table(job: Import) -> Table:
    if not job.has_upload:
        raise Refusal(GONE)
    return Table(io.BufferedReader(StoredFile(job), PIECE), Layout(**job.layout))


class StoredFile(io.RawIOBase):
    """Fetches only the piece that is being read, so any place costs the same to reach."""

    def __init__(self, job: Import) -> None:
        self.job, self.place = job, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.place = offset + (0, self.place, self.job.size)[whence]
        return self.place

    def readinto(self, buffer: Any) -> int:
        if self.place >= self.job.size:
            return 0
        number, start = divmod(self.place, PIECE)
        piece = self.job.pieces.filter(number=number).values_list("data", flat=True).first()
        if piece is None:
            raise Refusal(GONE)
        data = bytes(piece)[start : start + len(buffer)]
        buffer[: len(data)] = data
        self.place += len(data)
        return len(data)
