"""An upload, kept in the database in pieces and read back as if it were a file."""

import io
from dataclasses import asdict
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import User

import spreadsheets
from contacts.imports import guessing, opt_outs, problems
from contacts.imports.plans import Plan
from contacts.models import Import, UploadPiece
from core.refusals import Refusal, as_refusal
from optouts.list_rows import Choices
from spreadsheets import BadFile, FileLayout, Table
from spreadsheets.cells import tidy

PIECE = 256 * 1024
GONE = "The uploaded file has been deleted. Upload it again."


def receive(
    file: IO[bytes],
    filename: str,
    user: User,
    *,
    encoding: str = "",
    sheet: str = "",
    corrects: Import | None = None,
) -> Import:
    """Store a draft, with a guess at its plan, or the plan of the import that it corrects."""
    with _read(file, encoding, sheet) as table:
        roles = guessing.for_review(table.header, table.sample())
        plan = Plan(roles, region=settings.DEFAULT_REGION or "")
        if corrects:
            plan = problems.plan_for_corrections(corrects, table.header, roles)
        return _store(table, Import(filename=filename, user=user, plan=asdict(plan)))


@as_refusal(BadFile)
def receive_opt_outs(file: IO[bytes], filename: str, user: User, choices: Choices) -> Import:
    with _read(file, choices.encoding, every_mobile=True) as table:
        plan = opt_outs.plan(table, choices)
        return _store(table, Import(filename=filename, user=user, plan=plan, is_opt_outs=True))


def _store(table: Table, job: Import) -> Import:
    """A workbook or an address book is stored as the text that it was turned into."""
    job.filename, job.layout = tidy(job.filename)[:255], asdict(table.layout)
    job.save()
    table.file.seek(0)
    for number, data in enumerate(iter(lambda: table.file.read(PIECE), b"")):
        UploadPiece.objects.create(job=job, number=number, data=data)
        job.size += len(data)
    job.has_upload = True
    job.save(update_fields=["size", "has_upload"])
    return job


def read_again(job: Import, encoding: str) -> bool:
    """Read a draft in another encoding. Says whether its columns had to be guessed afresh."""
    plan = Plan.from_json(job.plan)
    with open_table(job) as old, _read(old.file, encoding) as table:
        if is_new := table.header != old.header:
            plan.roles = guessing.for_review(table.header, table.sample())
    drafts = Import.objects.filter(pk=job.pk, state=Import.State.DRAFT)
    drafts.update(layout=asdict(table.layout), plan=asdict(plan))
    return is_new


@as_refusal(BadFile)
def _read(file: IO[bytes], encoding: str, sheet: str = "", *, every_mobile: bool = False) -> Table:
    table = spreadsheets.read(file, encoding=encoding, sheet=sheet, every_mobile=every_mobile)
    if not table.layout.rows:
        with table:
            raise Refusal("The file has a header, but no rows below it.")
    return table


def open_table(job: Import) -> Table:
    if not job.has_upload:
        raise Refusal(GONE)
    return Table(io.BufferedReader(StoredFile(job), PIECE), FileLayout(**job.layout))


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
