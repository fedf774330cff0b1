"""Keeps pages quick when their figures take a pass over very many rows.

Few rows are counted on the spot. For many, a page shows the last count and says when it was made,
and the browser asks for a new one in the background.
"""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from django.core.cache import cache
from django.db.models import QuerySet

from core import clock

Figures = TypeVar("Figures")

MANY_ROWS = 50_000
# An open page may keep the database counting for one part of the time in this many.
REST = 5
KEPT_SECONDS = 24 * 3600
LONGEST_COUNT_SECONDS = 60


@dataclass(frozen=True)
class CachedFigures(Generic[Figures]):
    figures: Figures | None = None  # None until the first count is done.
    counted_at: datetime | None = None  # None when counted for this very page.
    good_until: datetime | None = None

    @property
    def is_stale(self) -> bool:
        return self.figures is None or bool(self.good_until and self.good_until <= clock.now())


def cached_figures(
    key: object,
    count: Callable[[], Figures],
    *,
    over: QuerySet[Any],
    wait: bool,
    many: int | None = None,
) -> CachedFigures[Figures]:
    """The figures that `count` makes from the rows `over`. Only `wait` allows a slow count."""
    if not over.order_by()[many or MANY_ROWS :].exists():
        return CachedFigures(count())
    name = "tally:" + hashlib.sha256(repr(key).encode()).hexdigest()
    kept: CachedFigures[Figures] = cache.get(name, CachedFigures())
    if not (wait and kept.is_stale and cache.add(f"{name}:busy", True, LONGEST_COUNT_SECONDS)):
        return kept
    try:
        counted_at, began = clock.now(), time.monotonic()
        figures = count()
        rest = timedelta(seconds=REST * (time.monotonic() - began))
        kept = CachedFigures(figures, counted_at, clock.now() + rest)
        cache.set(name, kept, KEPT_SECONDS)
    finally:
        cache.delete(f"{name}:busy")
    return kept
