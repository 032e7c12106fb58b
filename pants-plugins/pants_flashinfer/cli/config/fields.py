"""The fields that a call gives a target, and those that `__defaults__` gives it."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pants_flashinfer.cli.config import schema
from pants_flashinfer.cli.config.values import Unknown, value_of
from pants_flashinfer.core.sites.syntax.python_strings import last_name

# The fields of each target type. `Unknown` stands for a value that only Pants can compute.
Defaults = dict[str, dict[str, Any]]


def given_fields(call: ast.Call, alias: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for keyword in call.keywords:
        value: Any = Unknown
        with suppress(Unknown, RecursionError):
            value = value_of(keyword.value, variables)
        if keyword.arg:
            fields[keyword.arg] = value
        else:
            unknown = dict.fromkeys(schema.FIELDS.get(alias, ["resolve"]), Unknown)
            fields = {**(value if isinstance(value, dict) else unknown), **fields}
    return fields


def set_defaults(call: ast.Call, variables: Mapping[str, Any], defaults: Defaults) -> None:
    def fields_of(node: ast.expr) -> dict[str, Any]:
        if isinstance(node, ast.Call) and last_name(node.func) == "dict" and not node.args:
            return given_fields(node, "", variables)
        with suppress(Unknown, TypeError, ValueError):
            return dict(value_of(node, variables))
        return {"resolve": Unknown}

    given: Defaults = {}
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    if "all" in keywords:
        given = {alias: fields_of(keywords["all"]) for alias in schema.FIELDS}
    for table in call.args:
        if not isinstance(table, ast.Dict) or None in table.keys:
            given = {alias: {"resolve": Unknown} for alias in schema.FIELDS}
            break
        for key, fields in zip(filter(None, table.keys), table.values):
            for node in ast.walk(key):
                alias = str(node.value) if isinstance(node, ast.Constant) else last_name(node)
                given[alias] = {**given.get(alias, {}), **fields_of(fields)}
    extends = getattr(keywords.get("extend"), "value", False) is True
    for alias, own in given.items():
        defaults[alias] = {**defaults.get(alias, {}), **own} if extends else own
