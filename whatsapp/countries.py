"""Countries' names, from the table that comes with the time zones."""

from functools import cache
from importlib import resources


@cache
def names() -> dict[str, str]:
    table = resources.files("tzdata.zoneinfo").joinpath("iso3166.tab").read_text("utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return {row[0]: row[1] for row in sorted(rows, key=lambda row: row[1])}
