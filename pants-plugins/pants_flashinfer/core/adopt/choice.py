"""Where a new pin's version comes from: a resolve that has it, a `uv.lock`, or a new resolve."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.adopt.pants_config import NewResolve
from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.toml import load_toml
from pants_flashinfer.core.base.versions import bound_text, parse_version, project_name, public
from pants_flashinfer.core.check.comparison import stated, stated_version
from pants_flashinfer.core.declarations.manifests import rank, read_manifest
from pants_flashinfer.core.declarations.settings import CONFIG_FILE, Settings
from pants_flashinfer.core.locks import uv_format
from pants_flashinfer.core.locks.reading import decode, lock_on_disk
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.lock import Lock
from pants_flashinfer.core.model.project import CONSTRAINTS, DeclaredRequirement, Pin, Project
from pants_flashinfer.core.sites.statement import Kind, Site
from pants_flashinfer.core.workspace.files import read
from pants_flashinfer.core.workspace.listing import is_outside


@dataclass(frozen=True)
class Setup:
    """How Pants is set up in the repository."""

    settings: Settings
    build_patterns: tuple[str, ...] = ("BUILD", "BUILD.*")
    # The options of `[python]` that the user has set.
    python_options: frozenset[str] = frozenset()
    # Indexes and lists of links.
    repositories: tuple[str, ...] = ()
    # Whether this Pants locks well with uv.
    prefers_uv: bool = False
    has_python_targets: bool = False
    root_target_names: frozenset[str] = frozenset()
    # What Pants must be told not to take for BUILD files.
    build_ignore: tuple[str, ...] = ()
    pins: tuple[Pin, ...] = ()
    requirements: tuple[DeclaredRequirement, ...] = ()


class Stated(NamedTuple):
    path: str
    site: Site

    @property
    def version(self) -> str:
        return bound_text(self.site.found) if self.site.kind is Kind.BOUND else stated(self.site)


@dataclass
class Choice:
    # The pin's fields, and what to say about them. The first line completes "the pin ...".
    fields: dict[str, object]
    lines: list[str]
    resolve: NewResolve | None = None


def main_statement(statements: Sequence[Stated], family: Family) -> Stated | None:
    """The newest version in the main manifest, or with no manifest the newest anywhere."""

    def key(each: Stated) -> tuple[object, ...]:
        is_aside, is_no_manifest, depth, kind = rank(each.path)
        place = (0, 0) if is_no_manifest else (depth, kind)
        is_main = each.site.member == family.package or is_no_manifest
        return (
            each.site.kind is Kind.BOUND,
            is_outside(each.path),
            is_aside,
            is_no_manifest,
            not is_main,
            place,
        )

    newest_first = sorted(
        statements, key=lambda e: stated_version(e.site) or Version("0"), reverse=True
    )
    return min(newest_first, key=key, default=None)


def following_a_resolve(setup: Setup, family: Family) -> Choice | None:
    """A resolve counts if people's own requirements lead to the package. A pin's alone do not."""
    settings, members = setup.settings, dict[str, set[str]]()
    for each in setup.requirements if settings.resolves_enabled else ():
        if each.written_in != "pin" and each.resolve in settings.resolves:
            members.setdefault(each.resolve, set()).add(project_name(each.text))
    required = [resolve for resolve, names in members.items() if family.package in names]
    for resolve, names in members.items():
        lock = lock_on_disk(settings.root, settings.lock_path(resolve))
        names.update(lock.by_name() if isinstance(lock, Lock) else ())
    resolves = [resolve for resolve, names in members.items() if family.package in names]
    if not resolves:
        return None
    chosen, *others = sorted(
        resolves, key=lambda r: (r not in required, r != settings.default_resolve, r)
    )
    fields: dict[str, object] = {
        "resolve": chosen if chosen != settings.default_resolve else None,
        "companions": sorted(set(filter(family.has, members[chosen])) - {family.package}),
    }
    lines = [f"follows what the resolve `{chosen}` already holds."]
    lines += [
        f'The resolve `{r}` holds it too. Give it a pin with `resolve="{r}"`.' for r in others
    ]
    return Choice(fields, lines)


def following_a_uv_lock(project: Project, family: Family, main: Stated | None) -> Choice | None:
    """The lock at or above the main manifest, or with no manifest the one in the build root."""
    is_manifest = main is not None and main.path.endswith("pyproject.toml")
    if main and not is_manifest and not rank(main.path)[1]:
        return None  # The project installs from another kind of manifest.
    parents = PurePosixPath(main.path).parents if main and is_manifest else [PurePosixPath()]
    for path in (str(folder / "uv.lock") for folder in parents):
        lock = lock_on_disk(project.root, path, extra="")
        if is_outside(path) or not isinstance(lock, Lock) or family.package not in lock.by_name():
            continue
        lines = [f"follows {path}, the lock that your project installs from."]
        extra = ""
        if len({public(each.version) for each in lock.by_name()[family.package]}) > 1:
            extra = _extra_with(project.root, path, family, main)
            lines.append(f"That lock has several versions, and the pin is for the extra `{extra}`.")
        return Choice({"lockfile": path, "extra": extra}, lines)
    return None


def _extra_with(root: str, lock_path: str, family: Family, main: Stated | None) -> str:
    """The extra that the main statement is in, or else the one with the newest version."""
    for each in read_manifest(main.path, partial(read, root)) if main else ():
        if (
            main
            and each.place == (main.path, main.site.line)
            and each.group not in ("", CONSTRAINTS)
        ):
            return each.group
    versions = {}
    for extra in uv_format.extras(load_toml(decode(read(root, lock_path) or b""))):
        lock = lock_on_disk(root, lock_path, extra)
        own = lock.by_name().get(family.package, []) if isinstance(lock, Lock) else []
        if len({public(each.version) for each in own}) == 1:
            versions[extra] = own[0].version
    return max(versions, key=versions.__getitem__, default="")


def with_its_own_resolve(
    project: Project,
    setup: Setup,
    family: Family,
    version: str,
    source: str,
    members: Collection[str],
) -> Choice:
    """`members` are those of the family that the repository states a version of."""
    resolve = _new_resolve(project, setup, short_name(family))
    lines = [
        f"is at {version}{source}.",
        f"{CONFIG_FILE}: it has a resolve of its own, `{resolve.name}`. That lock "
        f"({resolve.lock_path}) decides the version, but it is not what your project installs "
        "from.",
    ]
    companions, number = [], parse_version(version) or Version("999")
    for member in sorted(set(members) & set(family.companions)):
        index = family.extra_index(member, number)
        needed = re.compile(
            re.escape(index or "").replace("cuNNN", r"cu\d+") + f"(?:/{member})?/?$"
        )
        if index is None or any(map(needed.search, setup.repositories)):
            companions.append(member)
        else:
            lines.append(
                f"{member} is not in `companions`, because it is only at {index}. Its sites are "
                "kept "
                f"at the version all the same. To lock it, list it there and add "
                f"`{family.repos_setting(member, number)}` to `[python-repos]`."
            )
    if resolve.is_ignored:
        lines.append(f"git ignores {resolve.lock_path}. Commit it with `git add --force`.")
    if setup.has_python_targets and not setup.python_options & {"pip_version", "resolver"}:
        lines.append(
            'With `[python].pip_version = "latest"`, Pex can lock without downloading wheels.'
        )
    return Choice(
        {"version": version, "resolve": resolve.name, "companions": companions}, lines, resolve
    )


def short_name(family: Family) -> str:
    return family.aliases[0] if family.aliases else family.package


def _new_resolve(project: Project, setup: Setup, name: str) -> NewResolve:
    settings = setup.settings
    if setup.has_python_targets and not settings.resolves_enabled:
        raise PinError(
            "a pin needs a lockfile, and turning those on changes how your Python targets are "
            "built. Set `[python].enable_resolves = true` yourself, and run this again."
        )
    in_use = setup.has_python_targets or list(settings.resolves) != ["python-default"]
    lock_path = settings.resolves.get(name, f"{name}.lock")
    # These read only the metadata of wheels. They apply to every resolve, so only a first has them.
    options = {"pip_version": "latest", **({"resolver": "uv"} if setup.prefers_uv else {})}
    return NewResolve(
        name,
        lock_path,
        keep=tuple(settings.resolves.items()) if in_use else (),
        is_default=not in_use,
        needs_interpreters="interpreter_constraints" not in setup.python_options,
        is_ignored=project.git.ignores(lock_path),
        options=()
        if in_use
        else tuple(o for o in options.items() if o[0] not in setup.python_options),
    )
