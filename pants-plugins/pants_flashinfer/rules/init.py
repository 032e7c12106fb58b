"""Plans `pin --init`."""

from __future__ import annotations

from pants.backend.python.target_types import PythonRequirementsField, PythonSourceField
from pants.engine.fs import PathGlobs
from pants.option.global_options import GlobalOptions

from pants_flashinfer import compat
from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.workspace.files import Change
from pants_flashinfer.rules.bump import Locking
from pants_flashinfer.rules.load_project import declared_pins, declared_requirements

_PYTHON_OPTIONS = ("interpreter_constraints", "pip_version", "resolver")


async def init(
    package: str,
    wanted: Wanted | None,
    settings: Settings,
    locking: Locking,
    options: GlobalOptions,
) -> tuple[list[Change], list[str]]:
    """The changes, and the lines to print."""
    # Adoption runs once in a repository's life, so it stays out of every start of Pants.
    from pants_flashinfer.core.adopt.build_files import foreign_paths
    from pants_flashinfer.core.adopt.choice import Setup
    from pants_flashinfer.core.adopt.plan import adopt

    project = Project(
        settings.root,
        settings.command,
        unsearched=settings.unsearched,
        environment=locking.uv.environment,
    )
    globs = [
        *(f"**/{each}" for each in options.build_patterns),
        *(f"!{each}" for each in options.build_ignore),
    ]
    seen = {file.path: file.content for file in await compat.contents_of_globs(PathGlobs(globs))}
    try:
        targets = tuple(await compat.all_targets())
    except Exception:
        # Pants raises many kinds of error for a file that is not its own.
        targets, foreign = (), foreign_paths(project, seen, targets_load=False)
        if not foreign:
            raise
    else:
        foreign = foreign_paths(project, seen, targets_load=True)
    python = [
        t for t in targets if t.has_field(PythonSourceField) or t.has_field(PythonRequirementsField)
    ]
    setup = Setup(
        settings,
        build_patterns=tuple(options.build_patterns),
        python_options=frozenset(
            name for name in _PYTHON_OPTIONS if compat.is_set(locking.python_setup, name)
        ),
        repositories=(*locking.repos.indexes, *locking.repos.find_links),
        prefers_uv=compat.UV_IS_READY,
        has_python_targets=bool(python),
        root_target_names=frozenset(
            t.address.target_name for t in targets if not t.address.spec_path
        ),
        build_ignore=tuple(foreign),
        pins=tuple(declared_pins(targets)),
        requirements=tuple(declared_requirements(targets, settings)),
    )
    return adopt(project, setup, package, wanted)
