"""A quicker `__in` for long lists of plain ids or text, which the workers ask for all day.

Django prepares each value as if it might be an expression, and that takes longer than the query.
"""

from collections.abc import Collection
from typing import Any

from django.db import models
from django.db.models.fields.related_lookups import RelatedIn
from django.db.models.lookups import In

from core.prepared import Placeholder, as_one_value

LONG = 10
_TYPES: dict["type[models.Field[Any, Any]]", type] = {
    models.BigAutoField: int,
    models.BigIntegerField: int,
    models.CharField: str,
    models.TextField: str,
}


class PlainIn(In):
    is_plain = False

    def get_prep_lookup(self) -> Any:
        if isinstance(self.rhs, Placeholder):
            return self.rhs
        if isinstance(self.rhs, Collection) and len(self.rhs) >= LONG:
            field = self.lhs.output_field
            wanted = _TYPES.get(type(getattr(field, "target_field", field)))
            self.is_plain = set(map(type, self.rhs)) == {wanted}
        return list(self.rhs) if self.is_plain else super().get_prep_lookup()

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        if not (self.is_plain or isinstance(self.rhs, Placeholder)):
            return super().as_sql(compiler, connection)
        column, params = self.process_lhs(compiler, connection)
        values = as_one_value(self.rhs, connection) if self.is_plain else self.rhs
        if connection.vendor == "postgresql":
            return f"{column} = ANY(%s)", (*params, values)
        return f"{column} IN (SELECT value FROM json_each(%s))", (*params, values)


class PlainRelatedIn(PlainIn, RelatedIn):
    pass


def install() -> None:
    for field in _TYPES:
        field.register_lookup(PlainIn)
    models.ForeignKey.register_lookup(PlainRelatedIn)
