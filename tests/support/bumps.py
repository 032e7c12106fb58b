"""A repository with one pin, bumped by the real planner. Only the resolver is a stand-in."""

import ast
import json

from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.bump.constraint_edits import move_constraint
from pants_flashinfer.core.bump.keep import plan_keep
from pants_flashinfer.core.bump.plan import Relocked, plan_bump
from pants_flashinfer.core.check.explanation import explain
from pants_flashinfer.core.locks.reading import read_lock
from pants_flashinfer.core.locks.trust import check_lock
from pants_flashinfer.core.model.project import DeclaredRequirement, Project, commands_for
from pants_flashinfer.core.model.requirements import generated_requirements
from pants_flashinfer.core.workspace.files import Change
from pants_flashinfer.core.workspace.writing import write_all
from support import projects

LOCK = "default.lock"
PINS = {"//:flashinfer"}


def lock_of(pin):
    """What a resolver would write. A commit carries the number 0.6.5."""
    [requirement] = generated_requirements(pin, pin.version).values()
    artifacts = [{"url": requirement.partition(" @ ")[2]}] if pin.version.ref else []
    version = str(pin.version.version or "0.6.5")
    package = {"project_name": pin.family.package, "version": version, "artifacts": artifacts}
    resolves = [{"locked_requirements": [package]}]
    return json.dumps({"requirements": [requirement], "locked_resolves": resolves}).encode()


class Pinned:
    def __init__(self, root, version, files, fields=""):
        self.root = root
        build = f'flashinfer_pin(name="flashinfer", version="{version}"{fields})\n'
        projects.write(root, {"BUILD": build, **files})
        projects.write(root, {LOCK: lock_of(self._pin())})

    def _pin(self):
        call = ast.parse(self.read("BUILD")).body[0].value
        fields = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        keep = [(glob, each) for glob, all_ in fields.get("keep", {}).items() for each in all_]
        version = Wanted.parse(fields["version"])
        return projects.pin(version=version, keep=tuple(keep), exclude=fields.get("exclude", ()))

    def _lock(self):
        return read_lock(LOCK, {LOCK: (self.root / LOCK).read_bytes()})

    @property
    def project(self):
        pin = self._pin()
        texts = generated_requirements(pin, pin.version).values()
        declared = tuple(DeclaredRequirement(t, "default", Place("BUILD"), "pin") for t in texts)
        status = check_lock(pin, self._lock(), declared, commands_for(pin, [pin], "pants"))
        root = str(self.root)
        return Project(root, lock_statuses=(status,), requirements=declared, unsearched=(LOCK,))

    def read(self, path):
        return (self.root / path).read_bytes().decode(errors="surrogateescape")

    def bump(self, to):
        project, lock, wanted = self.project, self._lock(), Wanted.parse(to)
        constraint = move_constraint(project, project.pins[0], wanted, lock)
        change = Change(LOCK, (self.root / LOCK).read_bytes(), lock_of(constraint.pin))
        relocked = Relocked(LOCK, lock, [change])
        plan = plan_bump(project, wanted, [constraint], [relocked], {LOCK: lock})
        write_all(str(self.root), plan.changes)
        return plan

    def sync(self):
        return projects.sync(self.project)

    def keep(self, *globs):
        plan = plan_keep(self.project, PINS, globs)
        write_all(str(self.root), plan.changes)
        return plan

    def check(self):
        return projects.messages(self.project)

    def why(self, where):
        return explain(self.project, PINS, where)
