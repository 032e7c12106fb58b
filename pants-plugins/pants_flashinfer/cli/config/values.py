"""Works out the values in a BUILD file that are written out, and calls all others unknown."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from pants_flashinfer.core.sites.syntax.python_strings import last_name

_LONGEST_VALUE = 100_000


class Unknown(Exception):
    """Only Pants can compute this value."""


class Parametrized(NamedTuple):
    """Each value of a `parametrize(...)`, by the name that it has in addresses."""

    values: Mapping[str, Any]


def value_of(node: ast.AST, variables: Mapping[str, Any]) -> Any:
    """Raises `Unknown`."""

    def each(nodes: Iterable[ast.expr]) -> Iterator[Any]:
        for item in nodes:
            if isinstance(item, ast.Starred):
                yield from value_of(item.value, variables)
            else:
                yield value_of(item, variables)

    try:
        if isinstance(node, ast.Constant) and "\0" not in str(node.value):
            return node.value
        if isinstance(node, ast.Name):
            return variables[node.id]
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            return _bounded(list(each(node.elts)))
        if isinstance(node, ast.Dict):
            table: dict[Any, Any] = {}
            for key, value in zip(node.keys, each(node.values)):
                table.update(value if key is None else {value_of(key, variables): value})
            return table
        if isinstance(node, ast.JoinedStr):
            return _bounded("".join(each(node.values)))
        if isinstance(node, ast.FormattedValue) and node.conversion < 0 and not node.format_spec:
            return value_of(node.value, variables)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return _bounded(value_of(node.left, variables) + value_of(node.right, variables))
        if isinstance(node, ast.Subscript):
            return value_of(node.value, variables)[value_of(node.slice, variables)]
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            keywords: dict[str, Any] = {}
            for keyword in node.keywords:
                value = value_of(keyword.value, variables)
                keywords.update(value if keyword.arg is None else {keyword.arg: value})
            if node.func.id == "dict":
                return dict(*each(node.args), **keywords)
            if node.func.id == "parametrize":
                return Parametrized({**{name: name for name in each(node.args)}, **keywords})
    except (LookupError, TypeError, ValueError) as e:
        raise Unknown from e
    raise Unknown


def _bounded(value: Any) -> Any:
    if isinstance(value, (str, list)) and len(value) > _LONGEST_VALUE:
        raise Unknown
    return value


def assign(statement: ast.stmt, variables: dict[str, Any]) -> None:
    """Note the value that a statement gives a name, and forget each one that it may change."""
    if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
        [target, *more] = (
            statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        )
        if isinstance(target, ast.Name) and not more:
            try:
                variables[target.id] = value_of(statement.value, variables)
                return
            except Unknown:
                pass
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            variables.pop(node.id, None)
        elif _may_change(node):
            for part in ast.walk(getattr(node, "value", node)):
                if isinstance(variables.get(last_name(part)), (list, dict)):
                    del variables[last_name(part)]


def _may_change(node: ast.AST) -> bool:
    """As `names.append` and `table[key] = value` do."""
    is_written = isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load)
    return is_written or isinstance(node, ast.Attribute)
