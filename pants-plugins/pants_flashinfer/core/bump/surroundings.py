"""What a pinned package is installed with: the manifest, and versions beside its sites."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import (
    VERSION,
    exact_version,
    parse_requirement,
    project_name,
)
from pants_flashinfer.core.check.ownership import OwnedSite
from pants_flashinfer.core.declarations.manifests import is_manifest, rank, read_manifest, requiring
from pants_flashinfer.core.model.project import CONSTRAINTS, DeclaredRequirement, Pin, Project
from pants_flashinfer.core.sites.syntax import comments
from pants_flashinfer.core.workspace.files import read

_EXACT = regex(rf"""(?<![\w./-])[A-Za-z][\w.-]*(?:\[[\w, -]*\])? ?== ?["']?{VERSION}""")
_DOCUMENTS = (".md", ".mdx", ".rst")


class Environment(NamedTuple):
    """Requirements that are installed together with a pin's package."""

    # The requirement on the package itself, which may ask for extras.
    own: DeclaredRequirement | None
    others: list[DeclaredRequirement]
    # Extras that may be installed as well.
    optional: list[DeclaredRequirement]
    overrides: list[DeclaredRequirement]


def environments(
    project: Project, pin: Pin, sites: Sequence[OwnedSite], paths: Iterable[str]
) -> list[Environment]:
    """The main manifest's, then the pin's own resolve's.

    `sites` are those that the bump moves, and `paths` the files that name the package.
    """
    declared = [
        each
        for each in (*project.requirements, *project.other_requirements)
        if each.resolve == pin.resolve
    ]
    found = _split(declared, pin)
    main = None if pin.is_uv_project else _main_manifest(project, pin, sites, paths)
    fed = [each.place.path for each in declared if each.written_in == "file"]
    if main is None or any(rank(path) <= rank(main) for path in fed):
        return found
    lines = {each.site.line for each in sites if each.path == main}
    return [*_split(_read(project, pin, main), pin, lines or None), *found]


def _main_manifest(
    project: Project, pin: Pin, sites: Sequence[OwnedSite], paths: Iterable[str]
) -> str | None:
    """The foremost one in which the bump moves the package, else that leaves its version open."""
    moving = {Place(each.path, each.site.line) for each in sites}
    own = (path for path in paths if not pin.excludes(path))
    required = requiring(pin.family.package, own, partial(read, project.root))
    chosen = [each for each in required if each.place in moving]
    chosen += [e for e in required if not exact_version(parse_requirement(e.text).specifier)]
    return chosen[0].place.path if chosen else None


def neighbours(project: Project, pin: Pin, sites: Sequence[OwnedSite]) -> list[DeclaredRequirement]:
    """Exact versions of other packages in the files of those sites, the commonest of each."""
    found = []
    for path in sorted({each.path for each in sites if not each.path.endswith(_DOCUMENTS)}):
        if is_manifest(path):
            lines = {each.site.line for each in sites if each.path == path}
            found += [r for e in _split(_read(project, pin, path), pin, lines) for r in e.others]
            continue
        source = Source(read(project.root, path) or b"")
        for text in comments.blanked(Text(source.text), comments.ANY).find(_EXACT):
            place = Place(path, source.line(text.start))
            plain = re.sub(r"""[ "']""", "", text.value)
            found.append(DeclaredRequirement(plain, pin.resolve, place, "manifest"))
    by_name: dict[str, dict[Version, list[DeclaredRequirement]]] = {}
    for each in found:
        requirement = parse_requirement(each.text)
        version = exact_version(requirement.specifier)
        if version and not pin.family.has(requirement.name):
            by_name.setdefault(requirement.name, {}).setdefault(version, []).append(each)
    return [max(versions.values(), key=len)[0] for versions in by_name.values()]


def _read(project: Project, pin: Pin, path: str) -> list[DeclaredRequirement]:
    return read_manifest(path, partial(read, project.root), pin.resolve)


def _split(
    declared: Sequence[DeclaredRequirement], pin: Pin, lines: Collection[int] | None = None
) -> list[Environment]:
    """One environment for each extra or group that has the package, on one of `lines` if given."""
    overrides = [each for each in declared if each.written_in == "override"]
    rest = [each for each in declared if each.written_in != "override"]
    own = {
        each.group: each
        for each in reversed(rest)
        if project_name(each.text) == pin.family.package and each.group != CONSTRAINTS
        if lines is None or each.place.line in lines
    }
    others = [each for each in rest if not pin.family.has(project_name(each.text))]
    found = []
    for group in sorted(own) or [""]:
        installed = ("", group, CONSTRAINTS)
        found.append(
            Environment(
                own.get(group),
                [each for each in others if each.group in installed],
                [] if group else [each for each in others if each.group not in (*installed, *own)],
                overrides,
            )
        )
    return found
