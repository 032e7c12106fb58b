"""The `pin` goal."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from pants_flashinfer.core.base.findings import Finding, PinError, error, errors, printable
from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.bump import report
from pants_flashinfer.core.bump.plan import plan_sync
from pants_flashinfer.core.check.judge import judge_project, what_was_checked
from pants_flashinfer.core.check.ownership import find_sites
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.workspace.files import Change, real_paths
from pants_flashinfer.core.workspace.writing import write_all
from pants_flashinfer.fields import pins_of
from pants_flashinfer.rules.bump import bump
from pants_flashinfer.rules.check import github_annotations
from pants_flashinfer.rules.init import init
from pants_flashinfer.rules.project import empty_project, load_project
from pants_flashinfer.subsystem import Format, PinSubsystem


class PinGoal(Goal):
    subsystem_cls = PinSubsystem
    environment_behavior = Goal.EnvironmentBehavior.LOCAL_ONLY


@dataclass
class _Outcome:
    lines: list[str]
    data: Any
    findings: Sequence[Finding] = field(default_factory=list)


def _wanted(options: PinSubsystem) -> Wanted | None:
    if options.list and (options.init or options.to is not None):
        raise PinError("`--list` only reads. Use it without `--to` and `--init`.")
    if options.to is None:
        return None
    wanted = Wanted.parse(options.to)
    if not (wanted.version or wanted.ref):
        raise PinError(f"`--to` takes one version or commit, not the range `{options.to}`.")
    return wanted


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


def _list(project: Project, pins: set[str]) -> _Outcome:
    result = judge_project(project, find_sites(project), pins)
    sites = report.sites_json(result)
    unlocked = [r for r in project.lock_statuses if r.pin.address in pins and not r.locked]
    lines = report.sites_text(sites) if sites or not unlocked else []
    return _Outcome(lines, sites, [f for r in unlocked for f in r.findings])


async def _run(
    options: PinSubsystem,
    specs: Specs,
    workspace: Workspace,
    python_setup: PythonSetup,
    repos: PythonRepos,
    global_options: GlobalOptions,
    custom_command: str | None,
) -> _Outcome:
    wanted = _wanted(options)
    if options.init:
        changes, lines = await init(wanted, python_setup, repos, global_options)
        data = {"files": [change.path for change in changes], "notes": lines}
        if options.dry_run:
            lines = [*report.diff(changes), *lines, report.DRY_RUN]
        else:
            _write(workspace, empty_project(python_setup, global_options).root, changes)
        return _Outcome(lines, {**data, "dry_run": options.dry_run})

    project = await load_project(python_setup, global_options)
    pins = await _selected(project, specs)
    if options.list:
        return _list(project, pins)
    if wanted:
        is_everything = not specs or bool(specs.includes.recursive_globs)
        plan = await bump(project, pins, is_everything, wanted, custom_command)
    else:
        plan = plan_sync(project, pins)
    summary = {**report.plan_json(plan), "dry_run": options.dry_run}
    lines = report.plan_text(summary)
    if options.dry_run:
        diff = list(report.diff(plan.changes, skip=project.unsearched))
        return _Outcome([*diff, *lines, report.DRY_RUN], {**summary, "diff": diff}, plan.unfixable)

    _write(workspace, project.root, plan.changes, plan.leftovers)
    # Only a bump, or a site among an image's build args, changes what the targets say.
    rewritten = {each.path for each in plan.sites}
    options_changed = any(path.startswith("pants.") for path in rewritten)
    if not (wanted or options_changed or rewritten & {i.place.path for i in project.images}):
        return _Outcome(lines, summary, plan.unfixable)
    project = await load_project(python_setup, global_options)
    if options_changed:
        # Pants reads its options once in a run, so `[docker].build_args` is still the old one.
        project = replace(project, images=tuple(replace(i, supplied=()) for i in project.images))
    pins |= plan.after.keys()
    try:
        result = judge_project(project, find_sites(project), pins)
    except PinError as e:
        failure = error(project.pins[0].place, f"the files were written, but not checked: {e}")
        return _Outcome(lines, summary, [failure])
    checked = [] if result.exit_code else what_was_checked(project, result, pins)
    return _Outcome([*lines, *checked], summary, result.findings)


def _print(
    console: Console, outcome: _Outcome, format: Format, environment: Mapping[str, str]
) -> None:
    findings = [*map(str, outcome.findings), *github_annotations(outcome.findings, environment)]
    if format is Format.json:
        data = outcome.data
        if isinstance(data, dict):
            data = {**data, "findings": report.findings_json(outcome.findings)}
        console.print_stdout(json.dumps(data, indent=2))
    else:
        console.print_stdout(printable("\n".join(outcome.lines)))
    if findings:
        console.print_stderr(printable("\n".join(findings)))


@goal_rule
async def pin(
    console: Console,
    workspace: Workspace,
    options: PinSubsystem,
    specs: Specs,
    python_setup: PythonSetup,
    repos: PythonRepos,
    lock_options: GenerateLockfilesSubsystem,
    global_options: GlobalOptions,
    environment: CompleteEnvironmentVars,
) -> PinGoal:
    try:
        outcome = await _run(
            options,
            specs,
            workspace,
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
    _print(console, outcome, options.format, environment)
    return PinGoal(exit_code=int(bool(errors(outcome.findings))))


def rules() -> Iterable[Any]:
    return collect_rules()
