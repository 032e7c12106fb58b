"""Plans `pin --init`: one pin, at the version that the repository states today."""

from __future__ import annotations

import fnmatch
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.adopt.history import Learned, learn
from pants_flashinfer.core.adopt.pants_config import NewResolve, with_settings
from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.base.globs import escape
from pants_flashinfer.core.base.versions import (
    Wanted,
    bound_text,
    parse_version,
)
from pants_flashinfer.core.bump.build_file import literal
from pants_flashinfer.core.check.comparison import stated
from pants_flashinfer.core.model.flashinfer import FLASHINFER
from pants_flashinfer.core.model.project import Pin, Project
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.search import search
from pants_flashinfer.core.sites.statement import Form, Kind, Site
from pants_flashinfer.core.workspace.files import Change, read
from pants_flashinfer.core.workspace.git import git
from pants_flashinfer.core.workspace.listing import list_files

_NAME = "flashinfer"
_CONFIG = "pants.toml"
_BAZEL = re.compile(rb"(?m)^(?:load|licenses|exports_files|cc_\w+|py_\w+|filegroup|genrule)\(")
_SIDE_FOLDERS = re.compile(
    r"(?:^|[/_.-])(?:bench\w*|docs?|examples?|tests?|nightly|dev|ci|3rdparty)\b"
)
_MANIFESTS = [
    r"pyproject\.toml$",
    r"setup\.(?:py|cfg)$",
    r"requirements[^.]*\.(?:txt|in)$",
    r"\.toml$",
]
_PLACES_SHOWN = 4


@dataclass(frozen=True)
class Setup:
    """How Pants is set up in the repository."""

    build_patterns: tuple[str, ...]
    default_resolve: str
    resolves: Mapping[str, str]
    resolves_enabled: bool
    has_interpreters: bool
    indexes: tuple[str, ...]
    has_python_targets: bool
    root_target_names: frozenset[str]
    foreign_build_files: Sequence[str]
    # For each resolve that has FlashInfer, the members of the family in it.
    members_by_resolve: Mapping[str, Sequence[str]]


class Adoption(NamedTuple):
    changes: list[Change]
    lines: list[str]


class _Stated(NamedTuple):
    path: str
    site: Site

    @property
    def version(self) -> str:
        return bound_text(self.site.found) if self.site.kind is Kind.BOUND else stated(self.site)


def foreign_build_files(project: Project, patterns: Sequence[str]) -> list[str]:
    """Files that Pants would take for its own, and fail on: Bazel's, and `BUILD.md`."""
    is_build_file = re.compile("|".join(map(fnmatch.translate, patterns))).match
    return [
        path
        for path in list_files(project.root, project.unsearched)
        if is_build_file(posixpath.basename(path))
        and (
            path.endswith((".bazel", ".md", ".rst", ".txt", ".gn", ".sh"))
            or _BAZEL.search(read(project.root, path) or b"")
        )
    ]


def adopt(project: Project, setup: Setup, wanted: Wanted | None) -> Adoption:
    query = Query.of([Pin(f"//:{_NAME}", Place("BUILD"), FLASHINFER, "", "")])
    scans = search(project.root, query, project.unsearched)
    stated = [
        _Stated(path, site)
        for path, found in scans.items()
        for site in found.sites
        if site.kind in (Kind.PIN, Kind.HELD, Kind.BOUND) and site.form is not Form.SOURCE_REF
    ]
    main = _main_statement(stated)
    version = parse_version(main.version) if main else None
    learned = learn(project.root, main.path, version, query, scans) if main and version else None
    name = _NAME if _NAME not in setup.root_target_names else f"{_NAME}-pin"
    resolve = None
    if setup.members_by_resolve:
        fields, lines = _following(setup)
    elif wanted or main:
        resolve = _new_resolve(project, setup)
        fields, lines = _owning(setup, resolve, wanted, main, stated)
    else:
        raise PinError(
            "nothing in this repository states a version of FlashInfer. Give one: "
            f"`{project.command} pin --init --to=<version>`."
        )
    build = _build_file(project, setup, _target(name, fields, learned))
    changes = [build]
    if resolve or setup.foreign_build_files:
        config = read(project.root, _CONFIG)
        settings = with_settings(config or b"", resolve, list(setup.foreign_build_files))
        # The settings go first: without them the pin would name a resolve that does not exist.
        changes.insert(0, Change(_CONFIG, config, settings))
    lines = [f"{build.path}: the pin //:{name} {lines[0]}", *lines[1:], *_history(learned)]
    lines += _other_versions(stated, main.version if main else "")
    relock = (
        f"`{project.command} generate-lockfiles --resolve={resolve.name}`, then " if resolve else ""
    )
    return Adoption(changes, [*lines, f"Next, run {relock}`{project.command} check ::`."])


def _main_statement(stated: Sequence[_Stated]) -> _Stated | None:
    votes = Counter(each.version for each in stated)

    def rank(each: _Stated) -> tuple[object, ...]:
        kinds = (i for i, name in enumerate(_MANIFESTS) if re.search(name, each.path))
        manifest = next(kinds, len(_MANIFESTS))
        return (
            each.site.kind is Kind.BOUND,
            bool(_SIDE_FOLDERS.search(each.path)),
            manifest == len(_MANIFESTS),
            each.site.member != FLASHINFER.package,
            each.path.count("/"),
            manifest,
            -votes[each.version],
            each.path,
        )

    return min(stated, key=rank, default=None)


def _following(setup: Setup) -> tuple[dict[str, object], list[str]]:
    resolve = min(setup.members_by_resolve, key=lambda name: (name != setup.default_resolve, name))
    companions = sorted(set(setup.members_by_resolve[resolve]) - {FLASHINFER.package})
    fields: dict[str, object] = {
        "resolve": resolve if resolve != setup.default_resolve else None,
        "companions": companions,
    }
    lines = [f"follows what the resolve `{resolve}` already holds."]
    for other in sorted(setup.members_by_resolve.keys() - {resolve}):
        lines.append(f'The resolve `{other}` holds it too. Give it a pin with `resolve="{other}"`.')
    return fields, lines


def _owning(
    setup: Setup,
    resolve: NewResolve,
    wanted: Wanted | None,
    main: _Stated | None,
    stated: Sequence[_Stated],
) -> tuple[dict[str, object], list[str]]:
    version = wanted.text if wanted else main.version if main else ""
    source = f", as {main.path}:{main.site.line} states" if main and not wanted else ""
    lines = [
        f"is at {version}{source}.",
        f"{_CONFIG}: it has a resolve of its own, `{resolve.name}`. That lock "
        f"({resolve.lock_path}) decides the version, but it is not what your project "
        "installs from.",
    ]
    companions = []
    for member in sorted({each.site.member for each in stated} & set(FLASHINFER.companions)):
        index = FLASHINFER.extra_index(member, parse_version(version) or Version("999"))
        needed = re.compile(re.escape(index or "").replace("cuNNN", r"cu\d+") + "/?$")
        if index is None or any(map(needed.search, setup.indexes)):
            companions.append(member)
        else:
            lines.append(
                f"{member} is not in `companions`, because it is only at {index}. Its sites are "
                "kept at the version all the same. To lock it, add that index and list it."
            )
    if resolve.is_ignored:
        lines.append(f"git ignores {resolve.lock_path}. Commit it with `git add --force`.")
    return {"version": version, "resolve": resolve.name, "companions": companions}, lines


def _is_ignored(project: Project, path: str) -> bool:
    """Pants does not see what git ignores."""
    return bool(git(project.root, "--no-literal-pathspecs", "check-ignore", path))


def _new_resolve(project: Project, setup: Setup) -> NewResolve:
    if setup.has_python_targets and not setup.resolves_enabled:
        raise PinError(
            "a pin needs a lockfile, and turning those on changes how your Python targets are "
            "built. Set `[python].enable_resolves = true` yourself, and run this again."
        )
    in_use = setup.has_python_targets or list(setup.resolves) != ["python-default"]
    lock_path = setup.resolves.get(_NAME, f"{_NAME}.lock")
    return NewResolve(
        _NAME,
        lock_path,
        keep=tuple(setup.resolves.items()) if in_use else (),
        is_default=not in_use,
        needs_interpreters=not setup.has_interpreters,
        is_ignored=_is_ignored(project, lock_path),
    )


def _target(name: str, fields: Mapping[str, object], learned: Learned | None) -> str:
    lines = [
        f"    {key}={literal(value)}," for key, value in {"name": name, **fields}.items() if value
    ]
    if learned and learned.follow:
        lines.append("    follow={")
        for path, patterns in learned.follow.items():
            lines.append(f"        {literal(escape(path))}: [")
            lines += [f"            {literal(pattern)}," for pattern in patterns]
            lines.append("        ],")
        lines.append("    },")
    return "\n".join(["flashinfer_pin(", *lines, ")", ""])


def _build_file(project: Project, setup: Setup, target: str) -> Change:
    present = os.listdir(project.root)
    # On macOS a `build/` folder, present or yet to be made, takes the name `BUILD` too.
    folded = {name.lower() for name in present}
    if _is_ignored(project, "build/"):
        folded.add("build")
    names = [pattern.replace("*", "pants") for pattern in setup.build_patterns]
    own = [
        name
        for name in names
        if name in present
        and name not in setup.foreign_build_files
        and os.path.isfile(os.path.join(project.root, name))
    ]
    free = [name for name in names if name.lower() not in folded and not _is_ignored(project, name)]
    if not own and not free:
        raise PinError('no BUILD file can go in the root. Add "BUILD.pants" to `build_patterns`.')
    path = (own or free)[0]
    before = read(project.root, path)
    newline = b"\r\n" if b"\r\n" in (before or b"") else b"\n"
    gap = b"" if not before else newline if before.endswith(b"\n") else newline * 2
    return Change(path, before, (before or b"") + gap + target.encode().replace(b"\n", newline))


def _history(learned: Learned | None) -> Iterator[str]:
    if learned is None:
        yield "The git history has no bump to this version, so no `follow` pattern was learned."
        return
    for path in learned.follow:
        yield f"{path} follows the pin, because it moved with it in commit {learned.commit[:10]}."


def _other_versions(stated: Sequence[_Stated], chosen: str) -> list[str]:
    places: dict[str, dict[str, None]] = {}
    for each in stated:
        if each.site.kind is not Kind.BOUND:
            places.setdefault(each.version, {})[f"{each.path}:{each.site.line}"] = None
    if not places.keys() - {chosen}:
        return []
    lines = ["The repository states several versions:"]
    for version, found in sorted(places.items(), key=lambda item: item[0] != chosen):
        more = f" and {len(found) - _PLACES_SHOWN} more" if len(found) > _PLACES_SHOWN else ""
        lines.append(f"  {version}: {', '.join(list(found)[:_PLACES_SHOWN])}{more}")
    return [
        *lines,
        "To keep one that is deliberate, put `# pin: ignore` on its line, add its file to "
        "`exclude`, or give it a pin of its own.",
    ]
