"""Sends a table out, as a browser's download or on a command's standard output."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.management.base import OutputWrapper
from django.http import Http404, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.module_loading import import_string

import spreadsheets
from core import batches
from core.bulk import chunks
from core.models import Job
from core.refusals import Refusal, as_refusal
from spreadsheets import writing
from spreadsheets.writing import Rows

# Wide rows make a shorter batch, so that a worker is soon back at its sending.
CELLS_A_BATCH = 15_000


class ExportTable(NamedTuple):
    header: Sequence[str]
    # From ids to their rows. A job stores the function's name, and its keywords as JSON.
    rows: "partial[Any]"


@dataclass
class Export:
    format: str
    header: list[str]
    rows: str
    keywords: dict[str, Any]
    ids_hash: int  # Tells a second click from an export of other rows.

    def encode(self, ids: Sequence[int]) -> bytes:
        rows = import_string(self.rows)(ids, **self.keywords)
        shown = ([self._local(v) if isinstance(v, datetime) else v for v in row] for row in rows)
        with as_refusal(spreadsheets.Unwritable):
            return writing.encode(self.format, self.header, shown)

    def _local(self, moment: datetime) -> datetime:
        local = timezone.localtime(moment, timezone.get_default_timezone())
        # In the hour that the clocks repeat, only its offset says which time is meant.
        is_date = self.format == "xlsx" and not local.fold
        return local.replace(tzinfo=None, microsecond=0) if is_date else local


def export(
    name: str, format: str, table: ExportTable, ids: Sequence[int], user: User, **job: Any
) -> HttpResponseBase:
    """A page's export: the file, or the way to the job that makes it. `job` holds its fields."""
    filename, function = _filename(name, format), table.rows.func
    path = f"{function.__module__}.{function.__name__}"
    task = Export(format, list(table.header), path, table.rows.keywords, hash(tuple(ids)))
    size = max(1, min(batches.BATCH, CELLS_A_BATCH // len(task.header)))
    if len(ids) <= batches.MOST_AT_ONCE and len(ids) <= size * 20:
        # All before the first byte is sent, since a refusal cannot follow that.
        pieces = [task.encode(batch) for batch in chunks(ids, size)]
        return _attachment(filename, format, writing.assemble(format, task.header, pieces))
    job |= {"title": f"Export {filename}", "filename": filename}
    same = batches.running(Export).filter(user=user)
    # A link can be clicked twice, and no form's guard sees that.
    started = next((one for one in same if one.arguments == asdict(task)), None)
    return redirect(started or batches.start(task, ids, user, size, **job))


def download_finished(job: Job) -> StreamingHttpResponse:
    task = Export(**job.arguments)
    content = writing.assemble(task.format, task.header, batches.output(job))
    return _attachment(job.filename, task.format, content)


def download(name: str, format: str, header: Sequence[str], rows: Rows) -> StreamingHttpResponse:
    """The format's extension is added to the file's name."""
    return _attachment(_filename(name, format), format, spreadsheets.write(format, header, rows))


def _filename(name: str, format: str) -> str:
    if format not in spreadsheets.FORMATS:
        raise Http404("There is no such format.")
    return f"{name.removesuffix(f'.{format}')}.{format}"


def _attachment(filename: str, format: str, content: Iterable[bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        content,
        content_type=spreadsheets.FORMATS[format],
        headers={
            "Content-Disposition": str(content_disposition_header(True, filename)),
            "Cache-Control": "no-store",
        },
    )


@as_refusal(spreadsheets.Unwritable)
def print_table(stdout: OutputWrapper, format: str, header: Sequence[str], rows: Rows) -> None:
    """Write to a command's `self.stdout`, in UTF-8 whatever the terminal's locale."""
    binary = getattr(stdout, "buffer", None)
    if format == "xlsx" and (binary is None or stdout.isatty()):
        raise Refusal("A workbook cannot be shown here. Send it to a file: > export.xlsx")
    pieces = spreadsheets.write(format, header, rows)
    if binary is None:
        for text in codecs.iterdecode(pieces, "utf-8-sig"):
            stdout.write(text, ending="")
        return
    stdout.flush()
    try:
        binary.writelines(pieces)
        binary.flush()
    except BrokenPipeError:  # As with `| head`: the reader has all that it wants.
        return
