"""Finds the BUILD files, and the calls in them that declare something about a pin."""

from __future__ import annotations

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import filter as with_name
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from pants_flashinfer.cli.config import schema
from pants_flashinfer.cli.config.fields import Defaults, given_fields, set_defaults
from pants_flashinfer.cli.config.options import Options
from pants_flashinfer.cli.config.values import Unknown, assign
from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.sites.syntax.python_strings import last_name
from pants_flashinfer.core.workspace.files import with_folders
from pants_flashinfer.core.workspace.listing import is_outside, matching
from pants_flashinfer.core.workspace.tree import Tree

_DEFAULTS = "__defaults__"


class Call(NamedTuple):
    """One that declares a target."""

    alias: str
    place: Place
    fields: Mapping[str, Any]
    # What only Pants can compute, such as "the macro `fi`". Then `fields` may lack any field.
    unknown: str = ""


def calls(tree: Tree, options: Options, paths: Sequence[str]) -> Iterator[Call]:
    """`paths` are those of all files."""
    shared = _Prelude(tree, options, paths)
    words = [each.encode() for each in (*shared.declares, _DEFAULTS)]
    build_files = _build_files(paths, options)
    relevant = [p for p in build_files if any(map((tree.read(p) or b"").__contains__, words))]
    # Pants must read the BUILD files of the build root itself, or there is nothing to check.
    ignored = matching(tree.git, options.ignored, [path for path in relevant if "/" in path])
    defaults: dict[str, Defaults] = {}
    for path in sorted(set(relevant) - ignored, key=lambda each: (each.count("/"), each)):
        folder = posixpath.dirname(path)
        parents = ["", *with_folders(folder)]
        inherited = next((defaults[each] for each in reversed(parents) if each in defaults), {})
        own = defaults.setdefault(folder, dict(inherited))
        yield from _read(path, _parse(tree, path), shared, own)


def _build_files(paths: Sequence[str], options: Options) -> list[str]:
    found = []
    for pattern in options.build_patterns:
        start = re.split(r"[*?[]", pattern)[0]
        named = [path for path in paths if start in path and not is_outside(path)]
        found += [path for path in named if fnmatchcase(posixpath.basename(path), pattern)]
    return found


def _parse(tree: Tree, path: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(tree.read(path) or b"").body
    except SyntaxError as e:
        raise PinError(f"{path}:{e.lineno or 1}: this is not valid Python ({e.msg}).") from e
    except (ValueError, RecursionError, MemoryError) as e:
        raise PinError(f"{path} is not valid Python.") from e


class _Prelude:
    """The constants and macros that every BUILD file can use."""

    def __init__(self, tree: Tree, options: Options, paths: Sequence[str]) -> None:
        self.variables: dict[str, Any] = {}
        # The types of target that a call of each name may declare.
        self.declares = {alias: {alias} for alias in schema.FIELDS}
        found = {
            p
            for g in options.preludes
            for p in with_name(paths, posixpath.normpath(g).replace("**/", "*"))
        }
        statements = [each for path in sorted(found) for each in _parse(tree, path)]
        for statement in statements:
            assign(statement, self.variables)
        uses = {name: _names_in(each) for each in statements for name in _defined_by(each)}
        for name in uses:
            reached = [name]
            for each in reached:
                reached += uses.get(each, set()) - set(reached)
            if aliases := schema.FIELDS.keys() & reached:
                self.declares[name] = aliases


def _names_in(statement: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def _defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef):
        return [statement.name]
    return list(map(last_name, statement.targets)) if isinstance(statement, ast.Assign) else []


def _read(
    path: str, statements: Sequence[ast.stmt], prelude: _Prelude, defaults: Defaults
) -> Iterator[Call]:
    variables, found = dict(prelude.variables), []
    for statement in statements:
        place = Place(path, statement.lineno)
        call = statement.value if isinstance(statement, ast.Expr) else None
        name = last_name(call.func) if isinstance(call, ast.Call) else ""
        if isinstance(call, ast.Call) and name == _DEFAULTS:
            set_defaults(call, variables, defaults)
        elif isinstance(call, ast.Call) and name in schema.FIELDS:
            found.append(Call(name, place, given_fields(call, name, variables)))
        else:
            for used in sorted(_names_in(statement) & prelude.declares.keys()):
                how = (
                    f"the code around `{used}`" if used in schema.FIELDS else f"the macro `{used}`"
                )
                yield from (Call(each, place, {}, how) for each in sorted(prelude.declares[used]))
        assign(statement, variables)
    for each in found:
        generated = (
            defaults.get("python_requirement", {}) if each.alias in schema.REQUIREMENTS else {}
        )
        fields = {**generated, **defaults.get(each.alias, {}), **each.fields}
        read = {n: v for n, v in fields.items() if n == "name" or n in schema.FIELDS[each.alias]}
        unknown = [f"the value of `{name}`" for name, value in read.items() if value is Unknown]
        known = {name: value for name, value in read.items() if value is not Unknown}
        _refuse_misspelled_fields(each)
        yield each._replace(fields=known, unknown=unknown[0] if unknown else "")


def _refuse_misspelled_fields(call: Call) -> None:
    known = [*schema.COMMON_FIELDS, *schema.FIELDS[call.alias]]
    for name in call.fields if call.alias in {**schema.PINS, **schema.OUTPUTS} else ():
        if name not in known:
            choices = ", ".join(known)
            raise PinError(f"{call.place}: `{call.alias}` has no field `{name}`, only {choices}.")
