"""The `pin` goal."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pants.backend.python.subsystems.repos import PythonRepos
from pants.backend.python.subsystems.setup import PythonSetup
from pants.base.specs import Specs
from pants.core.goals.generate_lockfiles import GenerateLockfilesSubsystem
from pants.engine.console import Console
from pants.engine.env_vars import CompleteEnvironmentVars
from pants.engine.fs import Workspace
from pants.engine.goal import Goal
from pants.engine.rules import collect_rules, goal_rule
from pants.option.global_options import GlobalOptions

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import PinError, printable
from pants_flashinfer.core.bump.keep import plan_keep
from pants_flashinfer.core.bump.plan import plan_sync
from pants_flashinfer.core.bump.selection import parse_destination
from pants_flashinfer.core.check.explanation import explain
from pants_flashinfer.core.check.judge import judge_project
from pants_flashinfer.core.check.ownership import find_sites
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.report.output import Report, changes_report
from pants_flashinfer.core.report.plans import keep_report, plan_report
from pants_flashinfer.core.report.sites import list_report, why_report
from pants_flashinfer.core.workspace.files import Change, real_paths
from pants_flashinfer.core.workspace.writing import write_all
from pants_flashinfer.fields import pins_of
from pants_flashinfer.rules.bump import bump
from pants_flashinfer.rules.check import github_annotations
from pants_flashinfer.rules.init import init
from pants_flashinfer.rules.load_project import load_project
from pants_flashinfer.subsystem import Format, PinSubsystem


class PinGoal(Goal):
    subsystem_cls = PinSubsystem
    environment_behavior = Goal.EnvironmentBehavior.LOCAL_ONLY


async def _selected(project: Project, specs: Specs) -> set[str]:
    if not project.pins:
        raise PinError(f"this repository declares no pin. Run `{project.command} pin --init`.")
    if not specs:
        return {pin.address for pin in project.pins}
    addresses = set(await compat.addresses_of(specs))
    selected = {address.maybe_convert_to_target_generator().spec for address in addresses}
    selected.update(*(pins_of(t) for t in await compat.all_targets() if t.address in addresses))
    selected &= {pin.address for pin in project.pins}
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


def _refuse_mixed_options(options: PinSubsystem) -> None:
    given = {
        "--list": options.list,
        "--why": options.why is not None,
        "--keep": bool(options.keep),
        "--init" if options.init else "--to": options.init or options.to is not None,
    }
    names = [f"`{name}`" for name, is_given in given.items() if is_given]
    if len(names) > 1:
        raise PinError(f"{' and '.join(names)} do different things. Use one at a time.")


async def _run(
    options: PinSubsystem,
    specs: Specs,
    workspace: Workspace,
    settings: Settings,
    python_setup: PythonSetup,
    repos: PythonRepos,
    global_options: GlobalOptions,
    custom_command: str | None,
) -> Report:
    _refuse_mixed_options(options)
    wanted = parse_destination(options.to)
    if options.init:
        changes, lines = await init(wanted, settings, python_setup, repos, global_options)
        if not options.dry_run:
            _write(workspace, settings.root, changes)
        return changes_report(changes, lines, options.dry_run)

    project = await load_project(settings)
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
    if wanted:
        is_everything = not specs or bool(specs.includes.recursive_globs)
        plan = await bump(project, pins, is_everything, wanted, custom_command)
    else:
        plan = plan_sync(project, pins)
    if not options.dry_run:
        _write(workspace, project.root, plan.changes, plan.leftovers)
    return plan_report(plan, options.dry_run)


def _print(
    console: Console, report: Report, format: Format, environment: Mapping[str, str]
) -> None:
    if format is Format.json:
        console.print_stdout(json.dumps(report.json, indent=2))
    else:
        console.print_stdout(printable("\n".join(report.lines)))
    findings = [*map(str, report.findings), *github_annotations(report.findings, environment)]
    if findings:
        console.print_stderr(printable("\n".join(findings)))


@goal_rule
async def pin(
    console: Console,
    workspace: Workspace,
    options: PinSubsystem,
    specs: Specs,
    settings: Settings,
    python_setup: PythonSetup,
    repos: PythonRepos,
    lock_options: GenerateLockfilesSubsystem,
    global_options: GlobalOptions,
    environment: CompleteEnvironmentVars,
) -> PinGoal:
    try:
        report = await _run(
            options,
            specs,
            workspace,
            settings,
            python_setup,
            repos,
            global_options,
            lock_options.custom_command,
        )
    except PinError as e:
        if options.format is Format.json:
            console.print_stdout(json.dumps({"error": str(e), "files": []}, indent=2))
        console.print_stderr(printable(f"{console.sigil_failed()} Nothing was written.\n{e}"))
        return PinGoal(exit_code=1)
    _print(console, report, options.format, environment)
    return PinGoal(exit_code=report.exit_code)


def rules() -> Iterable[Any]:
    return collect_rules()
