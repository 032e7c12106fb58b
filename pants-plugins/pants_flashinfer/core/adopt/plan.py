"""Plans `pin --init`: one pin, at the version that the repository states today."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.adopt.build_files import appended, appended_to_root, target_text
from pants_flashinfer.core.adopt.choice import (
    Choice,
    Setup,
    Stated,
    following_a_resolve,
    following_a_uv_lock,
    main_statement,
    short_name,
    with_its_own_resolve,
)
from pants_flashinfer.core.adopt.history import History
from pants_flashinfer.core.adopt.pants_config import with_settings
from pants_flashinfer.core.adopt.settling import settle
from pants_flashinfer.core.base import globs
from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.base.versions import Wanted, public
from pants_flashinfer.core.bump.constraint_edits import current_version
from pants_flashinfer.core.declarations.assembly import Declarations, assemble_from_disk
from pants_flashinfer.core.declarations.manifests import requiring
from pants_flashinfer.core.declarations.pins import family_of, make_pin
from pants_flashinfer.core.declarations.settings import CONFIG_FILE
from pants_flashinfer.core.declarations.target import DeclaredTarget
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.flashinfer import FLASHINFER
from pants_flashinfer.core.model.project import Locked, LockStatus, Pin, Project
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.search import search
from pants_flashinfer.core.sites.statement import Form, Kind
from pants_flashinfer.core.workspace.files import Change, read

# What Pants writes in the build root. Those after the first are from before Pants 2.19.
_PANTS_OWN = (".pants.d/", ".pids/", ".pants.workdir.file_lock")


class Adoption(NamedTuple):
    changes: list[Change]
    lines: list[str]


def adopt(project: Project, setup: Setup, package: str, wanted: Wanted | None) -> Adoption:
    """`project` has no pins: those that the repository has are in `setup`."""
    alias, identity = _identity(package)
    family = family_of(DeclaredTarget(alias, "the new pin", Place("BUILD"), identity))
    for pin in setup.pins:
        if pin.family.has(family.package):
            return Adoption([], [f"{pin.target} is already the pin. Nothing to change."])
    query = Query.of([Pin("", Place("BUILD"), family, "", "")])
    scans = search(project.tree, query, project.unsearched)
    statements = [
        Stated(path, site)
        for path, found in scans.items()
        for site in found.sites
        if site.kind in (Kind.PIN, Kind.HELD, Kind.BOUND) and site.form is not Form.SOURCE_REF
    ]
    main = main_statement(statements, family)
    choice = _choose(project, setup, family, wanted, main, statements, scans)
    name = short_name(family)
    name = name if name not in setup.root_target_names else f"{name}-pin"
    fields = {"name": name, **identity, **choice.fields}
    target = DeclaredTarget(
        alias, f"//:{name}", Place("BUILD"), {k: v for k, v in fields.items() if v}
    )
    trial, pin, is_range = _with_the_pin(project, setup, choice, target)
    settled = settle(trial, pin, History(project.git, main.path, query) if main else None, is_range)
    fields["exclude"] = [globs.escape(path) for path in settled.exclude]
    fields["follow"] = {globs.escape(path): each for path, each in settled.follow.items()}
    fields["keep"] = {globs.escape(path): each for path, each in settled.keep.items()}
    build = appended_to_root(
        project, setup.build_patterns, setup.build_ignore, target_text(alias, fields)
    )
    # The settings go first: without them the pin would name a resolve that does not exist.
    changes = [*_configuration(project, setup, choice), build]
    first, *rest = choice.lines
    relock = ""
    if choice.resolve:
        relock = f"`{project.command} generate-lockfiles --resolve={choice.resolve.name}`, then "
    return Adoption(
        changes,
        [
            f"{build.path}: the pin //:{name} {first}",
            *rest,
            *settled.lines,
            f"Next, run {relock}`{project.command} check ::`.",
        ],
    )


def _identity(package: str) -> tuple[str, dict[str, object]]:
    """The type of the new target, and the field that says which package it is for."""
    if FLASHINFER.has(package):
        return "flashinfer_pin", {}
    return "package_pin", {"package": package}


def _choose(
    project: Project,
    setup: Setup,
    family: Family,
    wanted: Wanted | None,
    main: Stated | None,
    statements: Sequence[Stated],
    paths: Iterable[str],
) -> Choice:
    if choice := following_a_resolve(setup, family) or following_a_uv_lock(project, family, main):
        if wanted:
            choice.lines.append(
                f"To move it, run `{project.command} pin --to={wanted.text}` afterwards."
            )
        return choice
    members = {each.site.member for each in statements}
    if wanted:
        return with_its_own_resolve(project, setup, family, wanted.text, "", members)
    if main:
        source = f", as {main.path}:{main.site.line} states"
        return with_its_own_resolve(project, setup, family, main.version, source, members)
    for each in requiring(family.package, paths, partial(read, project.root)):
        source = f", because {each.place} takes any version. The lock will have the newest"
        return with_its_own_resolve(project, setup, family, ">=0", source, members)
    option = "" if family.is_default else f" --package={family.package}"
    raise PinError(
        f"nothing in this repository states a version of {family.package}. Give one: "
        f"`{project.command} pin --init{option} --to=<version>`."
    )


def _with_the_pin(
    project: Project, setup: Setup, choice: Choice, target: DeclaredTarget
) -> tuple[Project, Pin, bool]:
    """The project as it will be once it is locked, the pin, and whether its version is open."""
    settings = setup.settings
    if choice.resolve:
        resolves = {**settings.resolves, choice.resolve.name: choice.resolve.lock_path}
        settings = replace(settings, resolves=resolves, resolves_enabled=True)
    pin = make_pin(target, settings)
    assembled = assemble_from_disk(Declarations(settings, [*setup.pins, pin], setup.requirements))
    locked = None if choice.resolve else current_version(assembled, pin)
    if pin.version and (pin.version.version or pin.version.ref):
        locked = Locked(pin, public(pin.version.version or Version("0")), (), pin.version.ref)
    status = LockStatus(pin, locked or Locked(pin, Version("0"), ()))
    statuses = (*assembled.lock_statuses[:-1], status)
    return (
        replace(assembled, lock_statuses=statuses, environment=project.environment),
        pin,
        not locked,
    )


def _configuration(project: Project, setup: Setup, choice: Choice) -> Iterator[Change]:
    if choice.resolve or setup.build_ignore:
        config = read(project.root, CONFIG_FILE)
        after = with_settings(config or b"", choice.resolve, list(setup.build_ignore))
        if after != config:
            yield Change(CONFIG_FILE, config, after)
    ignored = (read(project.root, ".gitignore") or b"").decode(errors="replace").split()
    written = [each for each in _PANTS_OWN[1:] if os.path.exists(os.path.join(project.root, each))]
    missing = [
        f"/{each}\n"
        for each in (_PANTS_OWN[0], *written)
        if f"/{each}" not in ignored and not project.git.ignores(each)
    ]
    if missing:
        yield appended(project.root, ".gitignore", "".join(["# Pants\n", *missing]))
