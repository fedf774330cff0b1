import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Only these two packages can import a delivery.
SOURCES = [path for top in ("deliveries", "config") for path in (ROOT / top).rglob("*.py")]


def writes_an_outcome(node):
    if isinstance(node, ast.Attribute):
        return node.attr == "outcome" and isinstance(node.ctx, ast.Store)
    if not isinstance(node, ast.Call):
        return False
    *owner, name = ast.unparse(node.func).split(".")
    given = " ".join(ast.unparse(part) for part in [*node.args, *node.keywords])
    if name == "save" and not given:
        return bool(re.search("deliver|prompt", owner[-1] if owner else ""))
    writers = ("save", "update", "update_rows", "insert_rows", "bulk_update", "create")
    return name in writers and bool(re.search(r"\boutcome['=]", given))


@pytest.mark.parametrize(
    "code",
    [
        "rows.filter(pk=1).update(outcome='failed')",
        "update_rows(rows, ['note', 'outcome'])",
        "row.save(update_fields=['outcome'])",
        "row.outcome = 'failed'",
        "delivery.save()",
    ],
)
def test_each_way_to_write_an_outcome_is_noticed(code):
    assert any(map(writes_an_outcome, ast.walk(ast.parse(code))))


def test_one_property_sets_an_outcome_and_one_function_saves_it():
    found = [
        path.relative_to(ROOT).as_posix()
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text()))
        if writes_an_outcome(node)
    ]
    assert sorted(found) == ["deliveries/models/delivery.py", "deliveries/sending/transitions.py"]
