"""How much a file may hold, and the error for one that cannot be read."""

MEGABYTE = 1024 * 1024

MAX_BYTES = 200 * MEGABYTE
MAX_ROWS = 2_000_000
MAX_ROWS_WITH_EMPTY = 5_000_000
MAX_COLUMNS = 1024
MAX_LINE = MEGABYTE

# A workbook is compressed and is loaded whole, so its size on disk says little about its cost.
MAX_UNPACKED_BYTES = 1024 * MEGABYTE
MAX_WORKBOOK_CELLS = 30_000_000
MAX_WORKBOOK_MEMORY = 3072 * MEGABYTE
MAX_WORKBOOK_SECONDS = 300

# A workbook or an address book can repeat one long text in every row at almost no cost to itself.
FREE_EXPANSION = 20 * MEGABYTE
MAX_EXPANSION = 100


class BadFile(ValueError):
    """The file cannot be used as it is. The message names the cause and what to do."""


class Unwritable(ValueError):
    """The format cannot hold the table. The message names the cause and what to do."""


def check_expanded(size: int, original: int) -> None:
    """For the text that a file of `original` bytes has been turned into."""
    if size > (most := min(MAX_BYTES, FREE_EXPANSION + MAX_EXPANSION * original)):
        raise BadFile(
            f"The file expands to more than {most // MEGABYTE} MB of text, the limit for one of its"
            " size. Delete any column that repeats a long text, or split it into smaller files."
        )


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise BadFile(
            f"The file is larger than the limit of {MAX_BYTES // MEGABYTE} MB."
            " Split it into smaller files."
        )


def check_shape(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise BadFile(
            f"The file has more than the limit of {MAX_ROWS:,} rows. Split it into smaller files."
        )
    if columns > MAX_COLUMNS:
        raise BadFile(
            f"The file has more than the limit of {MAX_COLUMNS:,} columns."
            " Delete the ones that you do not need."
        )
