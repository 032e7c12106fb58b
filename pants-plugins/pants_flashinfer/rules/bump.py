"""Plans `pin --to`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from packaging.version import Version
from pants.backend.python.subsystems.repos import PythonRepos
from pants.backend.python.subsystems.setup import PythonSetup
from pants.core.goals.generate_lockfiles import GenerateLockfilesSubsystem
from pants.engine.env_vars import CompleteEnvironmentVars
from pants.engine.rules import collect_rules, rule
from pants.option.global_options import GlobalOptions
from pants.util.frozendict import FrozenDict

from pants_flashinfer import compat
from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.bump.completion import plan_bump
from pants_flashinfer.core.bump.conflicts import Resolvers
from pants_flashinfer.core.bump.plan import Plan
from pants_flashinfer.core.bump.preparation import prepare_bump
from pants_flashinfer.core.model.project import Pin, Project
from pants_flashinfer.core.outdated.newest import outlooks
from pants_flashinfer.core.report.outdated import passed_over
from pants_flashinfer.core.resolving.trial import Sources, oldest_python
from pants_flashinfer.core.resolving.uv import Uv
from pants_flashinfer.rules.relock import lock_request, relock


@dataclass(frozen=True)
class Locking:
    """The options that say how packages are resolved."""

    uv: Uv
    python_setup: PythonSetup
    repos: PythonRepos
    options: compat.LockOptions


@rule
async def find_locking(
    python_setup: PythonSetup,
    repos: PythonRepos,
    lock_options: GenerateLockfilesSubsystem,
    global_options: GlobalOptions,
    environment: CompleteEnvironmentVars,
) -> Locking:
    certificates = global_options.ca_certs_path
    own = {"SSL_CERT_FILE": certificates} if certificates else {}
    uv = Uv(FrozenDict({**environment, **own}))
    return Locking(uv, python_setup, repos, compat.LockOptions(lock_options.custom_command))


async def resolvers_for(pins: Iterable[Pin], locking: Locking) -> Resolvers:
    cutoffs = compat.raw_option(locking.python_setup, "resolves_to_uploaded_prior_to")
    sources = {}
    for resolve in {pin.resolve for pin in pins if not pin.is_uv_project}:
        request = await lock_request(resolve)
        sources[resolve] = Sources(
            indexes=tuple(locking.repos.indexes),
            find_links=(*locking.repos.find_links, *getattr(request, "find_links", ())),
            python=oldest_python(map(str, request.interpreter_constraints)),
            uploaded_before=cutoffs.get(resolve, cutoffs.get("__default__", "")),
        )
    return Resolvers(locking.uv, sources)


async def bump(
    project: Project,
    pins: Sequence[Pin],
    wanted: Wanted,
    also: Mapping[str, Version | None],
    locking: Locking,
) -> Plan:
    resolvers = await resolvers_for(project.pins, locking)
    prepared = prepare_bump(project, pins, wanted, also, resolvers)
    relocked = []
    for job in prepared.jobs():
        relocked.append(await relock(prepared, job, resolvers, locking.options))
    return plan_bump(prepared, relocked, locking.uv)


async def bump_to_latest(
    project: Project, pins: Sequence[Pin], also: Mapping[str, Version | None], locking: Locking
) -> Plan:
    resolvers = await resolvers_for(project.pins, locking)
    [outlook] = outlooks(project, [pins], also, resolvers)
    plan = Plan(project)
    if outlook.passing:
        plan = await bump(project, pins, Wanted.exactly(outlook.passing), also, locking)
    plan.notes += passed_over(project, outlook)
    return plan


def rules() -> Iterable[Any]:
    return collect_rules()
