"""Finds where a constraint is written: a pin's `version`, a BUILD file, or a manifest."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.base.source import Source, Text, Unreadable
from pants_flashinfer.core.base.versions import (
    as_specifier,
    exact_version,
    parse_requirement,
    parse_version,
    project_name,
)
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import DeclaredRequirement
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.formats import json_toml, line_files, python
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.evidence import Document
from pants_flashinfer.core.sites.meaning.names import Names, Role, names_of
from pants_flashinfer.core.sites.statement import Statement
from pants_flashinfer.core.sites.syntax.python_strings import Module, last_name

# One BUILD file may have many pins.
_module = lru_cache(maxsize=8)(Module)


class WrittenConstraint(NamedTuple):
    # `field` is a pin's `version`. `clause` follows a requirement's name. `value` is all that a
    # string holds: a Poetry dependency's range, or a number that an f-string uses.
    style: Literal["field", "clause", "value"]
    text: Text
    statements: tuple[Statement, ...] = ()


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
            statements = [each for string in strings for each in values.requirement(string, names)]
            return tuple(_matching(declared, text, statements)) or tuple(
                _numbers(declared, strings)
            )
        found = list(_statements(declared.place.path, text, names))
        if declared.place.line > 1 and declared.written_in in ("manifest", "override"):
            source = Source(data)
            found = [each for each in found if source.line(each.text.start) == declared.place.line]
        return tuple(_matching(declared, text, found))
    except (Unreadable, RecursionError):
        return ()


def _statements(path: str, text: Text, names: Names) -> Iterable[Statement]:
    if path.endswith(".toml"):
        return json_toml.read_toml(text, names, Document.MANIFEST)
    if path.endswith(".py"):
        return python.read(text, names)
    if path.endswith(".cfg"):
        return line_files.read_settings(text, names)
    return line_files.read_requirements(text, names)


def located(declared: DeclaredRequirement, family: Family, data: bytes) -> DeclaredRequirement:
    """Pants knows which file a requirement came from, but not where in it."""
    if declared.target_name:
        declared = replace(
            declared, place=place_of_target(declared.place, declared.target_name, data)
        )
    texts = [written.text for written in locate(declared, family, data)]
    source = Source(data)
    spans = [range(source.byte_offset(t.start), source.byte_offset(t.end) + 1) for t in texts]
    place = declared.place
    if texts and declared.written_in in ("file", "constraints file", "override"):
        place = place._replace(line=source.line(texts[0].start))
    return replace(declared, place=place, spans=tuple(spans))


def _strings_of_field(text: Text, line: int, field: str) -> Iterator[Text]:
    """The strings in a field of the target at `line`, and in the file's variables that it uses."""
    module = _module(text)
    variables = {
        target.id: node.value
        for node in module.tree.body
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    pending = [
        keyword.value
        for call in module.nodes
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
    declared: DeclaredRequirement, text: Text, statements: list[Statement]
) -> Iterator[WrittenConstraint]:
    name = project_name(declared.text)
    clauses: dict[Text, list[Statement]] = {}
    for each in statements:
        if each.member == name and each.clause is not None:
            clauses.setdefault(each.clause, []).append(each)
    for clause, own in clauses.items():
        is_value = text.value[clause.start - 1] in "'\""
        spelled = as_specifier(clause.value) if is_value else clause.value
        if is_value and (spelled == "*" or parse_version(spelled)):
            spelled = "" if spelled == "*" else f"=={spelled}"
        written, wanted = parse_requirement(name + spelled), parse_requirement(declared.text)
        if (written.specifier, written.url) == (wanted.specifier, wanted.url):
            yield WrittenConstraint("value" if is_value else "clause", clause, tuple(own))


def _numbers(declared: DeclaredRequirement, strings: list[Text]) -> Iterator[WrittenConstraint]:
    version = exact_version(parse_requirement(declared.text).specifier)
    for string in strings:
        if version and string.value in (str(version), version.public):
            statements = values.bound_to(Role.VERSION, string, reasons.CONSTRAINT)
            yield WrittenConstraint("value", string, tuple(statements))


def place_of_target(place: Place, name: str, data: bytes) -> Place:
    """Where the target of this name is now.

    A daemon keeps the line that it first saw for as long as the target's fields stay the same.
    """
    try:
        module = _module(Text(Source(data).text))
    except (Unreadable, RecursionError):
        return place
    named, unnamed = [], []
    for node in module.tree.body:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            given = [module.string(k.value) for k in node.value.keywords if k.arg == "name"]
            if given and given[0] and given[0].value == name:
                named.append(node.lineno)
            elif not given and not last_name(node.value.func).startswith("__"):
                unnamed.append(node.lineno)
    is_default_name = name == posixpath.basename(posixpath.dirname(place.path))
    lines = named or (unnamed if is_default_name else [])
    return place._replace(line=lines[0]) if len(lines) == 1 else place
