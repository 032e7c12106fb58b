"""A whole run of `check` or `pin`."""

from __future__ import annotations

import os
import pickle
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from pants_flashinfer.cli.cache import Entry
from pants_flashinfer.cli.config.project import Loaded, load_project
from pants_flashinfer.cli.config.targets import address
from pants_flashinfer.cli.last_pass import LastPass, outline
from pants_flashinfer.core.base.findings import Finding, PinError
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.report.output import Printed, Report, findings_json, printed
from pants_flashinfer.core.report.sites import check_report
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.search import Searcher, searcher
from pants_flashinfer.core.workspace.tree import Tree


def run(options: Namespace, tree: Tree, program: str) -> Printed:
    """`program` is how the user runs this command."""
    loaded = load_project(tree, os.environ, program)
    project, pins = loaded.project, _selected(loaded.project, options.pins)
    scans = searcher(project.root, Query.of_project(project).without_versions())
    entry = Entry(project.root, scans.query)
    stored = None if options.no_cache else entry.load()
    if stored:
        scans.query, scans.known = pickle.loads(stored)
    known = dict(scans.known)
    if options.command == "check":
        report = check_report(project, pins)
    else:
        from pants_flashinfer.cli.pin import pin  # `check` needs none of what this loads.

        report = pin(loaded, pins, options)
    # Whoever names pins has not asked about those that only Pants can read.
    unchecked = [e for e in loaded.unchecked if e.severity == "warning" or not options.pins]
    report = _with_findings(report, unchecked)
    result = printed(report, options.format, project.git)
    if not options.no_cache:
        # `pin` may have changed the files that it read again.
        if scans.known != known and (options.command == "check" or not stored):
            entry.save(pickle.dumps((scans.query, scans.known), pickle.HIGHEST_PROTOCOL))
        if options.command == "check":
            _remember(options, loaded, scans, report, result)
    return result


def _selected(project: Project, specs: Sequence[str]) -> set[str]:
    if not specs or "::" in specs:
        return {pin.address for pin in project.pins}
    for spec in specs:
        if not project.pins_named([address(spec, "")]):
            choices = ", ".join(pin.address for pin in project.pins)
            raise PinError(f"`{spec}` is no pin. Name one of {choices}, or none for all.")
    return project.pins_named(address(spec, "") for spec in specs)


def _with_findings(report: Report, more: Sequence[Finding]) -> Report:
    findings, json = sorted({*report.findings, *more}), report.json
    if isinstance(json, dict) and "findings" in json:
        json = {**json, "findings": findings_json(findings)}
    return replace(report, json=json, findings=findings)


def _remember(
    options: Namespace, loaded: Loaded, scans: Searcher, report: Report, result: Printed
) -> None:
    """A pass that read something from git, and not from the disk, is not remembered."""
    project = loaded.project
    tree = project.tree
    if result.exit_code or scans.absent or tree.staged:
        return
    warned = {finding.place.path for finding in report.findings}
    known = {path: scans.known[path] for path in scans.paths if path in scans.known}
    outlines = {path: outline(found, path in warned) for path, (_, found) in known.items() if found}
    LastPass(
        options=(options.root, options.staged),
        root=project.root,
        printed=(result.stdout, result.stderr, result.exit_code),
        query=pickle.dumps(scans.query),
        unsearched=(*project.unsearched, *project.checked_in_paths),
        files={path: stamp for path, (stamp, _) in known.items()},
        outlines={path: text for path, text in outlines.items() if text},
        warned=warned,
        inputs=tree.inputs,
        left_out=set(filter(tree.leaves_out, tree.inputs)),
        links=scans.links,
        watched=loaded.watched,
    ).save()
