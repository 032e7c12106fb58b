"""Plans `pin --init`."""

from __future__ import annotations

from pants.backend.python.subsystems.repos import PythonRepos
from pants.backend.python.subsystems.setup import PythonSetup
from pants.backend.python.target_types import PythonRequirementsField, PythonSourceField
from pants.option.global_options import GlobalOptions

from pants_flashinfer import compat
from pants_flashinfer.core.base.versions import Wanted, project_name
from pants_flashinfer.core.declarations.pins import family_of
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.model.flashinfer import FLASHINFER
from pants_flashinfer.core.model.lock import Lock
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.workspace.files import Change
from pants_flashinfer.fields import declared
from pants_flashinfer.pin_targets import PinTargetGenerator
from pants_flashinfer.rules.load_project import declared_requirements, lock_at


async def init(
    wanted: Wanted | None,
    settings: Settings,
    python_setup: PythonSetup,
    repos: PythonRepos,
    options: GlobalOptions,
) -> tuple[list[Change], list[str]]:
    """The changes, and the lines to print."""
    # Adoption runs once in a repository's life, so it stays out of every start of Pants.
    from pants_flashinfer.core.adopt.plan import Setup, adopt, foreign_build_files

    project = Project(settings.root, settings.command, unsearched=settings.unsearched)
    patterns = tuple(options.build_patterns)
    try:
        targets, foreign = tuple(await compat.all_targets()), []
    except Exception:
        # Pants raises many kinds of error for a file that is not its own.
        targets, foreign = (), foreign_build_files(project, patterns)
        if not foreign:
            raise
    for target in targets:
        if isinstance(target, PinTargetGenerator) and family_of(declared(target)).is_default:
            return [], [f"{target.address} is already the pin. Nothing to change."]
    names: dict[str, set[str]] = {resolve: set() for resolve in python_setup.resolves}
    if python_setup.enable_resolves:
        for each in declared_requirements(targets, settings):
            names.setdefault(each.resolve, set()).add(project_name(each.text))
        for resolve, path in python_setup.resolves.items():
            lock = await lock_at(path)
            if names[resolve] and isinstance(lock, Lock):
                names[resolve].update(lock.by_name())
    setup = Setup(
        build_patterns=patterns,
        default_resolve=python_setup.default_resolve,
        resolves=python_setup.resolves,
        resolves_enabled=python_setup.enable_resolves,
        has_interpreters=compat.is_set(python_setup, "interpreter_constraints"),
        indexes=tuple(repos.indexes),
        has_python_targets=any(
            t.has_field(PythonSourceField) or t.has_field(PythonRequirementsField) for t in targets
        ),
        root_target_names=frozenset(
            t.address.target_name for t in targets if not t.address.spec_path
        ),
        foreign_build_files=foreign,
        members_by_resolve={
            resolve: list(filter(FLASHINFER.has, members))
            for resolve, members in names.items()
            if FLASHINFER.package in members
        },
    )
    return adopt(project, setup, wanted)
