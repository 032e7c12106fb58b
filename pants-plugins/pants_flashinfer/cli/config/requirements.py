"""The requirements on pinned packages that Pants's own targets declare."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pants_flashinfer.cli.config.build_files import Call
from pants_flashinfer.cli.config.targets import targets_of
from pants_flashinfer.cli.config.values import Parametrized, Unknown
from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.toml import load_toml
from pants_flashinfer.core.base.versions import canonical_name, project_name
from pants_flashinfer.core.declarations.target import DeclaredTarget
from pants_flashinfer.core.locks.reading import decode
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import DeclaredRequirement, plain_address
from pants_flashinfer.core.sites.formats.line_files import logical_lines
from pants_flashinfer.core.workspace.tree import Tree

_SOURCES = {"python_requirements": "requirements.txt", "pipenv_requirements": "Pipfile.lock"}
_NAME = re.compile(r"[\w.-]+")


def source_of(call: Call) -> Place:
    """Where the requirements of a target are written."""
    if call.alias == "python_requirement" or (call.unknown and not call.fields):
        return call.place
    name = call.fields.get("source") or _SOURCES.get(call.alias, "pyproject.toml")
    return Place(posixpath.normpath(posixpath.join(posixpath.dirname(call.place.path), str(name))))


def requirements_of(
    call: Call, tree: Tree, families: Sequence[Family], default_resolve: str
) -> Iterator[DeclaredRequirement]:
    """Raises `Unknown` if the call may declare one that only Pants can read."""
    place = source_of(call)
    if place == call.place:
        texts = call.fields.get("requirements")
        if texts is not None and not _names_a_member(str(texts), families):
            return
    elif "`source`" not in call.unknown:
        data = tree.read(place.path) or b""
        if not _names_a_member(decode(data), families):
            return
    if call.unknown or call.alias not in ("python_requirement", "python_requirements"):
        raise Unknown
    for target in targets_of(call):
        name = plain_address(target.address).partition(":")[2]
        is_inline = place == call.place
        for text in target.strings("requirements") if is_inline else _texts(place.path, data):
            if not any(family.has(project_name(text)) for family in families):
                if "#egg=" in text and _names_a_member(text, families):
                    raise Unknown
                continue
            for resolve in _resolves(target, project_name(text)):
                yield DeclaredRequirement(
                    _as_pants_spells(text),
                    resolve or default_resolve,
                    place,
                    "target" if is_inline else "file",
                    target_name=name if is_inline else "",
                )


def _names_a_member(text: str, families: Iterable[Family]) -> bool:
    names = set(_NAME.findall(text))
    return any(family.has(name) for family in families for name in names)


def _texts(path: str, data: bytes) -> list[str]:
    """Pants follows no `-r`, and takes only a project's dependencies and extras."""
    if not path.endswith("pyproject.toml"):
        lines = logical_lines(Text(Source(data).text))
        return [line.value.partition(" --")[0].strip() for line in lines]
    try:
        project = load_toml(decode(data)).get("project", {})
        groups = project.get("dependencies", []), *project.get("optional-dependencies", {}).values()
        return [text.strip() for group in groups for text in group]
    except (ValueError, AttributeError, TypeError) as e:
        raise Unknown from e


def _resolves(target: DeclaredTarget, name: str) -> list[str | None]:
    resolve = target.fields.get("resolve")
    for key, fields in (target.fields.get("overrides") or {}).items():
        if canonical_name(str(key)) == name and isinstance(fields, Mapping):
            resolve = fields.get("resolve", resolve)
    resolves = list(resolve.values.values()) if isinstance(resolve, Parametrized) else [resolve]
    if not all(each is None or isinstance(each, str) for each in resolves):
        raise Unknown
    return resolves


def _as_pants_spells(text: str) -> str:
    from packaging.requirements import InvalidRequirement, Requirement  # It is slow to load.

    try:
        return str(Requirement(text))
    except InvalidRequirement as e:
        raise Unknown from e
