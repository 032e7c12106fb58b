"""Builds the core's values for a folder of files, as the rules would."""

import shutil
import subprocess

from packaging.version import Version

from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.bump.plan import plan_sync
from pants_flashinfer.core.check.judge import judge_project
from pants_flashinfer.core.check.ownership import find_sites
from pants_flashinfer.core.model import flashinfer
from pants_flashinfer.core.model.lock import Lock, Package
from pants_flashinfer.core.model.project import Locked, LockStatus, Pin, Project
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.result import Scan
from pants_flashinfer.core.sites.scan import scan
from pants_flashinfer.core.workspace.git import Git
from pants_flashinfer.core.workspace.listing import list_files
from pants_flashinfer.core.workspace.writing import write_all

COMMIT = "1a2b3c4d" * 5


def pin(address="//:flashinfer", **fields):
    folder = address.removeprefix("//").partition(":")[0]
    defaults = {
        "place": Place(f"{folder}/BUILD".lstrip("/")),
        "family": flashinfer.FLASHINFER,
        "resolve": "default",
        "lock_path": "default.lock",
    }
    return Pin(address, **{**defaults, **fields})


def package(text, **fields):
    name, version = text.split("==")
    return Package(name, Version(version), **fields)


def lock(*packages, requirements=None):
    packages = [package(each) if isinstance(each, str) else each for each in packages]
    return Lock(tuple(packages), requirements and tuple(requirements))


def locked(version, of=None, commit="", companions=()):
    of = of or pin()
    main = Package(of.family.package, Version(version), commit=commit)
    return Locked(of, Version(version), (main, *map(package, companions)), commit)


def project(root, *pins, **fields):
    pins = [locked(each) if isinstance(each, str) else each for each in pins]
    return Project(str(root), lock_statuses=tuple(LockStatus(p.pin, p) for p in pins), **fields)


def write(root, files):
    for path, content in files.items():
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)


def tree(root):
    """Every file's bytes, for comparing before and after."""
    return {
        str(file.relative_to(root)): file.read_bytes()
        for file in root.rglob("*")
        if file.is_file() and ".git" not in file.parts
    }


def git(root, *arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    command = ["git", "-C", str(root), *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(root):
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "change")
    return git(root, "rev-parse", "HEAD")


def check(of):
    return judge_project(of, find_sites(of), {each.address for each in of.pins})


def messages(of):
    return [str(finding) for finding in check(of).findings]


def sync(of):
    plan = plan_sync(of, {each.address for each in of.pins})
    write_all(of.root, plan.changes, plan.leftovers)
    return plan


def scanned(path, content, at="0.6.1"):
    data = content.encode() if isinstance(content, str) else content
    return scan(path, data, Query.of([pin()], [locked(at)])) or Scan()


def copy_checkout(source, destination):
    """What a fresh clone would hold, uncommitted work included."""
    for path in list_files(Git(str(source)), ()):
        if (source / path).is_file():
            (destination / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / path, destination / path)
