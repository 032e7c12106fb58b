"""A repository with one pin, bumped by the real planner. Only the resolver is a stand-in."""

import ast
import json
import os

from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.bump.completion import plan_bump
from pants_flashinfer.core.bump.constraint_edits import move_constraint
from pants_flashinfer.core.bump.keep import plan_keep
from pants_flashinfer.core.bump.preparation import Bump
from pants_flashinfer.core.check.explanation import explain
from pants_flashinfer.core.declarations.assembly import Declarations, assemble_from_disk
from pants_flashinfer.core.declarations.pins import make_pin
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.declarations.target import DeclaredTarget
from pants_flashinfer.core.model.project import DeclaredRequirement
from pants_flashinfer.core.model.requirements import generated_requirements
from pants_flashinfer.core.resolving.uv import Uv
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
        self._settings = Settings(str(root), default_resolve="default", resolves={"default": LOCK})
        projects.write(root, {LOCK: lock_of(self._pin())})

    def _pin(self):
        call = ast.parse(self.read("BUILD")).body[0].value
        fields = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        target = DeclaredTarget("flashinfer_pin", "//:flashinfer", Place("BUILD"), fields)
        return make_pin(target, self._settings)

    @property
    def project(self):
        pin = self._pin()
        texts = generated_requirements(pin, pin.version).values()
        declared = [DeclaredRequirement(text, "default", Place("BUILD"), "pin") for text in texts]
        return assemble_from_disk(Declarations(self._settings, [pin], declared))

    def read(self, path):
        return (self.root / path).read_bytes().decode(errors="surrogateescape")

    def bump(self, to):
        project = self.project
        constraint = move_constraint(project, project.pins[0], Wanted.parse(to))
        change = Change(LOCK, (self.root / LOCK).read_bytes(), lock_of(constraint.pin))
        plan = plan_bump(Bump(project, [constraint]), [[change]], Uv(os.environ))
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
