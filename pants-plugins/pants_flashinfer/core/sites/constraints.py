"""Finds where a constraint is written: a pin's `version`, a BUILD file, or a manifest."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from pants_flashinfer.core.base.source import Source, Text, Unreadable
from pants_flashinfer.core.base.versions import (
    exact_version,
    parse_requirement,
    parse_version,
    project_name,
)
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import DeclaredRequirement
from pants_flashinfer.core.sites.formats import data_files, line_files
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.names import Role, names_of
from pants_flashinfer.core.sites.statement import Statement
from pants_flashinfer.core.sites.syntax.python_strings import Module


class WrittenConstraint(NamedTuple):
    # `field` is a pin's `version`. `clause` follows a requirement's name. `value` is all that a
    # string holds: a Poetry dependency's range, or a number that an f-string uses.
    style: Literal["field", "clause", "value"]
    text: Text
    hits: tuple[Statement, ...] = ()


@lru_cache(maxsize=256)
def locate(
    declared: DeclaredRequirement, family: Family, data: bytes
) -> tuple[WrittenConstraint, ...]:
    """Where in `data`, the file at `declared.place`, the requirement is, unless computed."""
    text = Text(Source(data).text)
    names = names_of(family)
    try:
        if declared.written_in == "pin":
            strings = list(_strings_of_field(text, declared.place.line, "version"))
            return (WrittenConstraint("field", strings[0]),) if len(strings) == 1 else ()
        if declared.written_in == "target":
            strings = list(_strings_of_field(text, declared.place.line, "requirements"))
            hits = [hit for string in strings for hit in values.requirement(string, names)]
            return tuple(_matching(declared, text, hits)) or tuple(_numbers(declared, strings))
        is_toml = declared.place.path.endswith(".toml")
        read = data_files.read_toml if is_toml else line_files.read_requirements
        return tuple(_matching(declared, text, list(read(text, names))))
    except (Unreadable, RecursionError):
        return ()


def at_its_line(declared: DeclaredRequirement, family: Family, data: bytes) -> DeclaredRequirement:
    """Pants knows which manifest a requirement came from, but not where in it."""
    found = locate(declared, family, data) if declared.written_in.endswith("file") else ()
    if not found:
        return declared
    return replace(
        declared, place=declared.place._replace(line=Source(data).line(found[0].text.start))
    )


def _strings_of_field(text: Text, line: int, field: str) -> Iterator[Text]:
    """The strings in a field of the target at `line`, and in the file's variables that it uses."""
    module = Module(text)
    variables = {
        target.id: node.value
        for node in module.tree.body
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    pending = [
        keyword.value
        for call in ast.walk(module.tree)
        if isinstance(call, ast.Call) and call.lineno <= line <= (call.end_lineno or 0)
        for keyword in call.keywords
        if keyword.arg == field
    ]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            pending += filter(None, [variables.pop(node.id, None)])
        elif isinstance(node, ast.Constant):
            yield from filter(None, [module.string(node)])
        elif isinstance(node, ast.JoinedStr):
            pending += [part.value for part in node.values if isinstance(part, ast.FormattedValue)]
        elif not isinstance(node, ast.Call):
            pending += [
                child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)
            ]


def _matching(
    declared: DeclaredRequirement, text: Text, hits: list[Statement]
) -> Iterator[WrittenConstraint]:
    name = project_name(declared.text)
    clauses: dict[Text, list[Statement]] = {}
    for hit in hits:
        if hit.member == name and hit.clause is not None:
            clauses.setdefault(hit.clause, []).append(hit)
    for clause, own in clauses.items():
        is_value = text.value[clause.start - 1] in "'\""
        spelled = values.as_specifier(clause.value) if is_value else clause.value
        if is_value and (spelled == "*" or parse_version(spelled)):
            spelled = "" if spelled == "*" else f"=={spelled}"
        written, wanted = parse_requirement(name + spelled), parse_requirement(declared.text)
        if (written.specifier, written.url) == (wanted.specifier, wanted.url):
            yield WrittenConstraint("value" if is_value else "clause", clause, tuple(own))


def _numbers(declared: DeclaredRequirement, strings: list[Text]) -> Iterator[WrittenConstraint]:
    version = exact_version(parse_requirement(declared.text).specifier)
    for string in strings:
        if version and string.value in (str(version), version.public):
            hits = values.bound_to(Role.VERSION, string)
            yield WrittenConstraint("value", string, tuple(hits))
