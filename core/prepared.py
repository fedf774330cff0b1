"""Queries that are compiled once and asked many times.

Django takes two to five times as long to build a short query as the database takes to answer it,
and a worker asks hundreds a second.
"""

import json
from collections.abc import Callable, Collection
from datetime import datetime
from functools import lru_cache
from typing import Any, Generic, ParamSpec, TypeVar

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import QuerySet, Value
from django.db.models.expressions import BaseExpression

P = ParamSpec("P")
Row = TypeVar("Row")


class Prepared(Generic[P, Row]):
    """Decorates a function that builds a queryset. Calling it then gives the rows, as a list.

    The function runs once, with placeholders for its positional arguments, so it can only hand
    them to lookups. They may be ids, text, times, or for `__in`, collections of ids or text.
    Keyword arguments are passed as they are, and each set of them is compiled apart.
    `queryset` is the function itself, for a caller that wants to build on it.
    """

    def __init__(self, build: Callable[P, QuerySet[Any, Row]]) -> None:
        self.queryset = build
        self._statement: Callable[..., _Statement] = lru_cache(maxsize=128)(self._compile)

    def __call__(self, *values: P.args, **shape: P.kwargs) -> list[Row]:
        return self._statement(len(values), False, **shape).run(values)

    def exists(self, *values: P.args, **shape: P.kwargs) -> bool:
        return bool(self._statement(len(values), True, **shape).run(values))

    def _compile(self, places: int, exists: bool, /, **shape: object) -> "_Statement":
        build: Callable[..., QuerySet[Any, Row]] = self.queryset
        rows = build(*map(Placeholder, range(places)), **shape)
        return _Statement(rows.order_by().values_list(Value(1))[:1] if exists else rows.all())


class Placeholder(BaseExpression):
    def __init__(self, place: int) -> None:
        super().__init__()
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


class _Statement:
    def __init__(self, rows: Any) -> None:
        self._rows, self._compiler = rows, rows.query.get_compiler("default")
        self._sql, self._params = self._compiler.as_sql()
        converters = self._compiler.get_converters([one for one, *_ in self._compiler.select])
        self._compiler.get_converters = lambda _: converters
        self._compiler.connection = None  # Each thread has its own.

    def run(self, values: tuple[object, ...]) -> list[Any]:
        """Django's own code executes it and reads the rows, on copies that skip the compiling."""
        db, rows, compiler = connections["default"], _twin(self._rows), _twin(self._compiler)
        params = [
            _adapt(values[one.place], db) if isinstance(one, Placeholder) else one
            for one in self._params
        ]
        compiler.connection, compiler.as_sql = db, lambda: (self._sql, params)
        rows._query = _twin(rows.query)
        rows._query.get_compiler = lambda *_, **__: compiler
        return list(rows)


def _twin(original: Any) -> Any:
    """A shallow copy. `copy` would run a queryset, as it does to pickle one."""
    twin = object.__new__(type(original))
    twin.__dict__.update(original.__dict__)
    return twin


def _adapt(value: object, db: BaseDatabaseWrapper) -> object:
    if isinstance(value, datetime):
        return db.ops.adapt_datetimefield_value(value)
    if isinstance(value, Collection) and not isinstance(value, str):
        return as_one_value(value, db)
    return value


def as_one_value(values: Collection[object], db: BaseDatabaseWrapper) -> object:
    """A list as a single parameter, so that its statement is the same for any length."""
    return list(values) if db.vendor == "postgresql" else json.dumps(list(values))
