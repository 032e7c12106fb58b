"""`pants-flashinfer pin`."""

from __future__ import annotations

import posixpath
import shlex
from argparse import Namespace
from collections.abc import Collection, Iterator

from pants_flashinfer.cli.config.project import Loaded
from pants_flashinfer.core.base.findings import Finding, PinError, Place, error, refuse_on_errors
from pants_flashinfer.core.base.versions import same_version
from pants_flashinfer.core.bump.keep import plan_keep
from pants_flashinfer.core.bump.plan import Plan, plan_sync, uv_locks_to_refresh
from pants_flashinfer.core.bump.selection import pins_to_bump
from pants_flashinfer.core.check.comparison import State
from pants_flashinfer.core.check.explanation import explain
from pants_flashinfer.core.check.judge import judge_project
from pants_flashinfer.core.check.ownership import find_sites
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.report.output import Report
from pants_flashinfer.core.report.plans import keep_report, plan_report
from pants_flashinfer.core.report.sites import list_report, why_report
from pants_flashinfer.core.workspace.writing import write_all


def pin(loaded: Loaded, pins: Collection[str], options: Namespace) -> Report:
    project = loaded.project
    if options.list:
        return list_report(project, judge_project(project, find_sites(project), pins).sites, pins)
    if options.why is not None:
        return why_report(explain(project, pins, options.why))
    # A pin that was not read may own the very files that would be written.
    refuse_on_errors(loaded.unchecked)
    if options.keep:
        kept = plan_keep(project, pins, options.keep)
        if kept.changes and not options.dry_run:
            write_all(project.root, kept.changes)
        return keep_report(kept, options.dry_run)
    if options.to is not None:
        pins = _already_at(project, pins, options.to, is_everything=not options.pins)
    plan = plan_sync(project, pins, may_undo=options.to is not None)
    plan.unfixable = sorted({*plan.unfixable, *_stale_locks(plan)})
    if (plan.changes or plan.leftovers) and not options.dry_run:
        write_all(project.root, plan.changes, plan.leftovers)
    return plan_report(plan, options.dry_run)


def _already_at(project: Project, pins: Collection[str], to: str, is_everything: bool) -> set[str]:
    chosen = pins_to_bump(project, pins, is_everything)
    project.require_locks({each.address for each in chosen})
    for each in chosen:
        locked = project.locked[each.address]
        if not same_version(to, locked.commit or str(locked.version)):
            raise PinError(
                f"the lock has {locked}, and this command never locks. To move to another version, "
                f"run {project.commands(each).bump(shlex.quote(to))}."
            )
    return {each.address for each in chosen}


def _stale_locks(plan: Plan) -> Iterator[Finding]:
    """A lock that already has the versions that its manifest gets is not stale."""
    for path in uv_locks_to_refresh(plan):
        if any(each.path == path and each.state is State.WARNING for each in plan.judged):
            folder = shlex.quote(posixpath.dirname(path) or ".")
            message = (
                f"the edit of its manifest makes this stale. Run `uv lock --project {folder}`."
            )
            yield error(Place(path), message)
