"""The `pin` goal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pants.base.specs import Specs
from pants.engine.console import Console
from pants.engine.env_vars import CompleteEnvironmentVars
from pants.engine.fs import Workspace
from pants.engine.goal import Goal
from pants.engine.rules import collect_rules, goal_rule
from pants.option.global_options import GlobalOptions

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.bump.keep import plan_keep
from pants_flashinfer.core.bump.plan import plan_sync, refresh_uv_locks
from pants_flashinfer.core.bump.selection import LATEST, parse_also, parse_destination, pins_to_bump
from pants_flashinfer.core.check.explanation import explain
from pants_flashinfer.core.check.judge import judge_project
from pants_flashinfer.core.check.ownership import find_sites
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.model.flashinfer import FLASHINFER
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.outdated.newest import outlooks
from pants_flashinfer.core.report.outdated import outdated_report
from pants_flashinfer.core.report.output import (
    Report,
    changes_report,
    printed,
    refusal,
)
from pants_flashinfer.core.report.plans import keep_report, plan_report
from pants_flashinfer.core.report.sites import list_report, why_report
from pants_flashinfer.core.workspace.files import Change, real_paths
from pants_flashinfer.core.workspace.git import Git
from pants_flashinfer.core.workspace.writing import write_all
from pants_flashinfer.fields import pins_of
from pants_flashinfer.rules.bump import Locking, bump, bump_to_latest, resolvers_for
from pants_flashinfer.rules.init import init
from pants_flashinfer.rules.load_project import load_project
from pants_flashinfer.subsystem import PinSubsystem, TrailingOptions


class PinGoal(Goal):
    subsystem_cls = PinSubsystem
    environment_behavior = Goal.EnvironmentBehavior.LOCAL_ONLY


async def _selected(project: Project, specs: Specs) -> set[str]:
    if not project.pins:
        raise PinError(f"this repository declares no pin. Run `{project.command} pin --init`.")
    if not specs:
        return {pin.address for pin in project.pins}
    addresses = set(await compat.addresses_of(specs))
    named = {address.maybe_convert_to_target_generator().spec for address in addresses}
    named.update(*(pins_of(t) for t in await compat.all_targets() if t.address in addresses))
    selected = project.pins_named(named)
    if not selected:
        choices = ", ".join(pin.address for pin in project.pins)
        raise PinError(f"those targets have no pin. Name one of {choices}, or none for all.")
    return selected


def _write(
    workspace: Workspace, root: str, changes: Sequence[Change], leftovers: Sequence[str] = ()
) -> None:
    if changes or leftovers:
        workspace.side_effected()
        write_all(root, changes, leftovers)
        paths = [change.path for change in changes]
        compat.forget_files(workspace, {*paths, *filter(None, real_paths(root, paths))})


def _refuse_mixed_options(options: PinSubsystem, also: Sequence[str]) -> None:
    given = {
        "--list": options.list,
        "--outdated": options.outdated,
        "--why": options.why is not None,
        "--keep": bool(options.keep),
        "--init" if options.init else "--to": options.init or options.to is not None,
    }
    names = [f"`{name}`" for name, is_given in given.items() if is_given]
    if len(names) > 1:
        raise PinError(f"{' and '.join(names)} do different things. Use one at a time.")
    if options.package and not options.init:
        raise PinError("`--package` goes with `--init`. To choose a pin, name its address.")
    if also and ((options.to is None and not options.outdated) or options.init):
        raise PinError("`--also` goes with `--to` or `--outdated`.")


async def _run(
    options: PinSubsystem,
    specs: Specs,
    workspace: Workspace,
    settings: Settings,
    global_options: GlobalOptions,
    locking: Locking,
) -> Report:
    also = [*options.also, *compat.raw_option(global_options, "also")]
    _refuse_mixed_options(options, also)
    is_latest = options.to == LATEST and not options.init
    wanted = None if is_latest else parse_destination(options.to)
    if options.init:
        package = options.package or FLASHINFER.package
        changes, lines = await init(package, wanted, settings, locking, global_options)
        if not options.dry_run:
            _write(workspace, settings.root, changes)
        return changes_report(changes, lines, options.dry_run)

    project = replace(await load_project(settings), environment=locking.uv.environment)
    pins = await _selected(project, specs)
    if options.list:
        return list_report(project, judge_project(project, find_sites(project), pins).sites, pins)
    if options.why is not None:
        return why_report(explain(project, pins, options.why))
    if options.keep:
        kept = plan_keep(project, pins, options.keep)
        if not options.dry_run:
            _write(workspace, project.root, kept.changes)
        return keep_report(kept, options.dry_run)
    if options.outdated:
        groups = [[pin] for pin in project.pins if pin.address in pins]
        resolvers = await resolvers_for(project.pins, locking)
        return outdated_report(project, outlooks(project, groups, parse_also(also), resolvers))
    if wanted or is_latest:
        is_everything = not specs or bool(specs.includes.recursive_globs)
        chosen = pins_to_bump(project, pins, is_everything)
        if wanted:
            plan = await bump(project, chosen, wanted, parse_also(also), locking)
        else:
            plan = await bump_to_latest(project, chosen, parse_also(also), locking)
    else:
        plan = plan_sync(project, pins)
        refresh_uv_locks(plan, locking.uv)
    if not options.dry_run:
        _write(workspace, project.root, plan.changes, plan.leftovers)
    return plan_report(plan, options.dry_run)


@goal_rule
async def pin(
    console: Console,
    workspace: Workspace,
    options: PinSubsystem,
    specs: Specs,
    settings: Settings,
    locking: Locking,
    global_options: GlobalOptions,
    environment: CompleteEnvironmentVars,
) -> PinGoal:
    try:
        report = await _run(
            options,
            specs,
            workspace,
            settings,
            global_options,
            locking,
        )
        result = printed(report, options.format.value, Git(settings.root, environment))
    except PinError as e:
        result = refusal(e, options.format.value)
        result = result._replace(stderr=f"{console.sigil_failed()} {result.stderr}")
    if result.stdout:
        console.print_stdout(result.stdout)
    if result.stderr:
        console.print_stderr(result.stderr)
    return PinGoal(exit_code=result.exit_code)


def rules() -> Iterable[Any]:
    return (*collect_rules(), GlobalOptions.register_plugin_options(TrailingOptions))
