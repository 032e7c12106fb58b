"""Reads all the requirements of a project's manifest, each with its line."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Source, Text, Unreadable
from pants_flashinfer.core.base.versions import (
    as_specifier,
    canonical_name,
    parse_requirement,
    project_name,
)
from pants_flashinfer.core.model.project import CONSTRAINTS, DeclaredRequirement
from pants_flashinfer.core.sites.formats import line_files
from pants_flashinfer.core.sites.syntax.numbered_strings import parse_toml
from pants_flashinfer.core.sites.syntax.python_strings import Module, last_name

_INCLUDE = regex(r"\s*(?P<option>-r|-c|--requirement|--constraint)[ =]*(?P<path>\S+)")
_OVERRIDES = "(overrides)"
_OPTIONS = regex(r"\s--?[a-z].*")
_ALWAYS_INSTALLED = regex(r"(?i)install_requires|^_?(?:base_|core_)?(?:req|dep)\w*$")
_SIDE_FOLDERS = regex(
    r"(?:^|[/_.-])(?:bench\w*|docs?|examples?|tests?|nightly|dev|ci|3rdparty|third_party)\b"
)
# The likeliest first.
_MANIFESTS = [
    r"pyproject\.toml$",
    r"setup\.(?:py|cfg)$",
    r"requirements[^.]*\.(?:txt|in)$",
    r"\.toml$",
]


def is_manifest(path: str) -> bool:
    return any(re.search(pattern, path) for pattern in _MANIFESTS)


def rank(path: str) -> tuple[bool, bool, int, int]:
    """Sorts the main manifest first: the one nearest the root, outside tests, docs and the like."""
    kinds = (index for index, pattern in enumerate(_MANIFESTS) if re.search(pattern, path))
    kind = next(kinds, len(_MANIFESTS))
    return bool(_SIDE_FOLDERS.search(path)), not is_manifest(path), path.count("/"), kind


def read_manifest(
    path: str, read: Callable[[str], bytes | None], resolve: str = ""
) -> list[DeclaredRequirement]:
    """Files that it includes are read too. One that does not parse has no requirements."""
    found = []
    pending, seen = [(path, "")], {path}
    for path, inherited in pending:
        source = Source(read(path) or b"")
        try:
            entries = list(_entries(path, Text(source.text)))
        except (Unreadable, RecursionError):
            continue
        for text, start, group in entries:
            if include := _INCLUDE.match(text):
                other = posixpath.normpath(posixpath.join(posixpath.dirname(path), include["path"]))
                if other not in seen and not other.startswith(("/", "..")):
                    seen.add(other)
                    pending.append((other, CONSTRAINTS if "-c" in include["option"] else inherited))
            elif _is_requirement(text):
                place, is_override = Place(path, source.line(start)), group == _OVERRIDES
                found.append(
                    DeclaredRequirement(
                        " ".join(text.split()),
                        resolve,
                        place,
                        "override" if is_override else "manifest",
                        "" if is_override else group or inherited,
                    )
                )
    return found


class _Entry(NamedTuple):
    text: str
    start: int
    group: str = ""


def _is_requirement(text: str) -> bool:
    try:
        parse_requirement(text)
    except PinError:
        return False
    return True


def _entries(path: str, text: Text) -> Iterator[_Entry]:
    if path.endswith(".toml"):
        return _pyproject(parse_toml(text))
    if path.endswith(".py"):
        return _setup_py(Module(text))
    lines = line_files.logical_lines(text)
    if path.endswith(".cfg"):
        return _setup_cfg(lines)
    return (_Entry(_OPTIONS.sub("", line.value.strip()), line.start) for line in lines)


def _table(node: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def _pyproject(document: Any) -> Iterator[_Entry]:
    uv = _table(document, "tool", "uv")
    groups = [
        ("", _table(document, "project").get("dependencies")),
        *_table(document, "project", "optional-dependencies").items(),
        *_table(document, "dependency-groups").items(),
        (CONSTRAINTS, uv.get("constraint-dependencies")),
        (_OVERRIDES, uv.get("override-dependencies")),
    ]
    # What comes from a repository or a folder is not the index's package of that name.
    elsewhere = {
        canonical_name(name)
        for name, sources in _table(uv, "sources").items()
        if any(
            "index" not in _table(each)
            for each in (sources if isinstance(sources, list) else [sources])
        )
    }
    if isinstance(own_name := _table(document, "project").get("name"), Text):
        elsewhere.add(canonical_name(own_name.value))
    for group, items in groups:
        for item in items if isinstance(items, list) else ():
            if isinstance(item, Text) and project_name(item.value) not in elsewhere:
                yield _Entry(
                    item.value, item.start, group if "(" in group else canonical_name(group)
                )
    for name, value in _table(document, "tool", "poetry", "dependencies").items():
        version = value if isinstance(value, Text) else _table(value).get("version")
        if isinstance(version, Text) and name != "python":
            exact = "==" if version.value[:1].isdigit() else ""
            yield _Entry(name + exact + as_specifier(version.value).strip("*"), version.start)


def _setup_py(module: Module) -> Iterator[_Entry]:
    """Each list of strings is a group, unless its name says that it is always installed."""
    names = {
        node.value: (node.arg or "")
        if isinstance(node, ast.keyword)
        else last_name(node.targets[0])
        for node in module.nodes
        if isinstance(node, (ast.keyword, ast.Assign))
    }
    for node in module.nodes:
        if isinstance(node, (ast.List, ast.Tuple)):
            is_base = _ALWAYS_INSTALLED.search(names.get(node, ""))
            group = "" if is_base else f"{node.lineno}:{node.col_offset}"
            for string in filter(None, map(module.string, node.elts)):
                yield _Entry(string.value, string.start, group)


def _setup_cfg(lines: Iterable[Text]) -> Iterator[_Entry]:
    section, key = "", ""
    for line in lines:
        value = line.value.strip()
        if value.startswith("["):
            section, key = value, ""
            continue
        if not line.value[0].isspace():
            key, _, value = (part.strip() for part in value.partition("="))
        if key == "install_requires" or "extras_require" in section:
            yield _Entry(value, line.start, "" if key == "install_requires" else key)


def requiring(
    package: str, paths: Iterable[str], read: Callable[[str], bytes | None]
) -> list[DeclaredRequirement]:
    """The requirements on a package in the manifests among `paths`, the main one's first."""
    return [
        each
        for path in sorted(filter(is_manifest, paths), key=rank)
        for each in read_manifest(path, read)
        if project_name(each.text) == package and each.place.path == path
    ]
