import ast
import sys
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DEPENDENCIES = [Requirement(line) for line in PROJECT["project"]["dependencies"]]
PACKAGES = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def with_theirs(requirements):
    for requirement in requirements:
        yield requirement
        extras = [{"extra": extra} for extra in requirement.extras or [""]]
        theirs = map(Requirement, metadata.requires(requirement.name) or [])
        yield from with_theirs(
            r for r in theirs if not r.marker or any(map(r.marker.evaluate, extras))
        )


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_requirements_txt_pins_just_what_the_package_needs():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    needed = list(with_theirs(DEPENDENCIES))
    assert set(pins) == {canonicalize_name(requirement.name) for requirement in needed}
    assert [r for r in needed if pins[canonicalize_name(r.name)] not in r.specifier] == []


def test_every_library_that_the_source_imports_is_a_dependency():
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    modules = {name.partition(".")[0] for path in files for name in imports(path)}
    providers = metadata.packages_distributions()
    libraries = {
        canonicalize_name(providers[module][0])
        for module in modules - sys.stdlib_module_names - set(PACKAGES)
    }
    assert libraries - {requirement.name for requirement in DEPENDENCIES} == set()
