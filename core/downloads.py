"""Sends a table out, as a browser's download or on a command's standard output."""

import codecs
from collections.abc import Sequence

from django.core.management.base import OutputWrapper
from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

import spreadsheets
from core.refusals import Refusal
from spreadsheets.writing import Rows


def download(
    filename: str, format: str, header: Sequence[str], rows: Rows
) -> StreamingHttpResponse:
    """The format's extension is added to the file's name."""
    if format not in spreadsheets.FORMATS:
        raise Http404("There is no such format.")
    name = f"{filename.removesuffix(f'.{format}')}.{format}"
    return StreamingHttpResponse(
        spreadsheets.write(format, header, rows),
        content_type=spreadsheets.FORMATS[format],
        headers={
            "Content-Disposition": str(content_disposition_header(True, name)),
            "Cache-Control": "no-store",
        },
    )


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
