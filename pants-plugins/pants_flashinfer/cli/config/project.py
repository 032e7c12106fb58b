"""Puts the core's `Project` together, and says what of it only Pants can know."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pants_flashinfer.cli.config import schema
from pants_flashinfer.cli.config.build_files import Call, calls
from pants_flashinfer.cli.config.options import Options
from pants_flashinfer.cli.config.requirements import requirements_of, source_of
from pants_flashinfer.cli.config.targets import targets_of
from pants_flashinfer.cli.config.values import Unknown
from pants_flashinfer.core.base.findings import (
    Finding,
    PinError,
    Place,
    count,
    error,
    refuse_on_errors,
    warning,
)
from pants_flashinfer.core.base.versions import parse_requirement, project_name
from pants_flashinfer.core.declarations.assembly import Declarations, assemble_from_disk
from pants_flashinfer.core.declarations.images import variants
from pants_flashinfer.core.declarations.outputs import make_output
from pants_flashinfer.core.declarations.pins import make_pin
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.declarations.target import DeclaredTarget
from pants_flashinfer.core.locks.reading import lock_from
from pants_flashinfer.core.model.lock import Lock
from pants_flashinfer.core.model.project import DeclaredRequirement, Image, Pin, Project
from pants_flashinfer.core.model.requirements import generated_requirements
from pants_flashinfer.core.workspace.tree import Tree

_NEED_DOCKER = {
    "pin_docker_images": "the build args and names of these images",
    "pin_bake_file": "the build args and tags in this bake file",
}


class Loaded(NamedTuple):
    project: Project
    # What only Pants can check.
    unchecked: list[Finding]
    # Patterns for the names of files that could declare more, if they were added.
    watched: list[str]


def load_project(tree: Tree, environment: Mapping[str, str], program: str) -> Loaded:
    """`program` is how the user runs this command."""
    options = Options(tree.root, tree.read, environment)
    settings = replace(options.settings(), standalone=program)
    found = list(calls(tree, options, tree.paths(settings.unsearched)))
    unchecked = [
        _not_checked(call, settings)
        for call in found
        if call.alias not in schema.REQUIREMENTS and (call.unknown or call.alias in _NEED_DOCKER)
    ]

    def declared(kinds: Mapping[str, object]) -> list[DeclaredTarget]:
        readable = [call for call in found if call.alias in kinds and not call.unknown]
        return [target for call in readable for target in targets_of(call)]

    pins = [make_pin(target, settings) for target in declared(schema.PINS)]
    if not pins:
        refuse_on_errors(unchecked)
        raise PinError(
            f"this repository declares no pin. `{settings.command} pin --init` writes one, "
            "and needs Pants."
        )
    outputs = list(map(make_output, declared(schema.OUTPUTS)))
    images = [image for each in declared(schema.IMAGES) for image in _images(each)]
    generated = [each.path for each in outputs if each.checked_in]
    unread = {call.alias for call in found if call.unknown}
    # The address of a target that was not read is no mistake.
    if not unread.isdisjoint(schema.PINS):
        known = {address for pin in pins for address in (pin.address, pin.target)}
        outputs = [each for each in outputs if each.pins and known.issuperset(each.pins)]
        images = [each for each in images if known.issuperset(each.pins)]
    if not unread.isdisjoint(schema.IMAGES):
        outputs = [each for each in outputs if each.kind != "bake"]
    requirements = _requirements(found, pins, tree, settings, unchecked)
    project = assemble_from_disk(Declarations(settings, pins, requirements, outputs, images), tree)
    project = replace(project, unsearched=(*project.unsearched, *generated))
    watched = [posixpath.basename(each) for each in (*options.build_patterns, *options.preludes)]
    return Loaded(project, list(dict.fromkeys(unchecked)), watched)


def _not_checked(call: Call, settings: Settings) -> Finding:
    """A pin that is not checked fails the command: nothing else would hold its sites."""
    by_pants = f"`{settings.command} check ::` checks that, and needs Pants."
    if not call.unknown:
        return warning(
            call.place,
            f"{_NEED_DOCKER[call.alias]} are not checked, because they depend on "
            f"Pants's Docker options. {by_pants}",
        )
    message = f"this `{call.alias}` is not checked, because only Pants can work out {call.unknown}."
    if call.alias in schema.PINS:
        return error(call.place, f"{message} {by_pants} Or write the pin out.")
    return warning(call.place, f"{message} {by_pants}")


def _images(target: DeclaredTarget) -> Iterator[Image]:
    plain, at, parameters = target.address.partition("@")
    for name, cuda in variants(target).items():
        address = f"{plain}#{name}{at}{parameters}"
        yield Image(
            address, target.place, target.pins, cuda, target.strings("gpus"), is_partial=True
        )


def _requirements(
    found: Sequence[Call],
    pins: Sequence[Pin],
    tree: Tree,
    settings: Settings,
    unchecked: list[Finding],
) -> list[DeclaredRequirement]:
    """What cannot be read adds a warning to `unchecked`."""
    requirements = [
        DeclaredRequirement(
            text, pin.resolve, pin.place, "pin", target_name=pin.target.partition(":")[2]
        )
        for pin in pins
        if pin.version
        for text in generated_requirements(pin, pin.version).values()
    ]
    in_resolves = [pin for pin in pins if not pin.is_uv_project]
    families = [pin.family for pin in in_resolves]
    unread = []
    for call in found:
        if families and call.alias in schema.REQUIREMENTS:
            try:
                requirements += list(
                    requirements_of(call, tree, families, settings.default_resolve)
                )
            except Unknown:
                unread.append(call)
    if unread:
        call, more = unread[0], len({each.place for each in unread}) - 1
        what = call.unknown or f"this `{call.alias}`"
        what += f" and {count(more, 'other call')}" if more else ""
        message = (
            f"whether the lock is stale is not checked for {what}, which only Pants can read. "
            f"`{settings.command} check ::` checks that, and needs Pants."
        )
        unchecked.append(warning(call.place, message))
    for pin in in_resolves if unread else ():
        requirements += _as_recorded(pin, requirements, tree, source_of(unread[0]))
    return requirements


def _as_recorded(
    pin: Pin, known: Sequence[DeclaredRequirement], tree: Tree, place: Place
) -> list[DeclaredRequirement]:
    """What else the lock was made from is taken to be still required, at `place`."""
    lock = lock_from(tree.read, pin.lock_path)
    own = {parse_requirement(each.text) for each in known if each.resolve == pin.resolve}
    return [
        DeclaredRequirement(text, pin.resolve, place, "file" if place.line == 1 else "target")
        for text in ((lock.requirements or ()) if isinstance(lock, Lock) else ())
        if pin.family.has(project_name(text)) and parse_requirement(text) not in own
    ]
