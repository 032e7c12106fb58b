"""A project that has a `uv.lock` of its own."""

import re
import shlex
import subprocess

import pytest
from uv import find_uv_bin

from support import wheels

MANIFEST = """\
[project]
name = "app"
version = "1"
requires-python = ">=3.11"
dependencies = ["tensors==2.1.0", "member"]

[project.optional-dependencies]
new = ["flashinfer-python=={new}", "dsl=={dsl}"]
old = ["flashinfer-python==0.6.4"]

[tool.uv]
no-index = true
find-links = ["{index}"]
conflicts = [[{{ extra = "new" }}, {{ extra = "old" }}]]
sources = {{ member = {{ path = "../member" }} }}
"""
MEMBER = '[project]\nname = "member"\nversion = "1"\ndependencies = []\n'
SIMPLE = """\
[project]
name = "tool"
version = "1"
requires-python = ">=3.11"
dependencies = ["flashinfer-python=={}", "{}"]

[tool.uv]
no-index = true
find-links = ["{}"]
"""


def uv_lock(folder, *arguments):
    run = subprocess.run([find_uv_bin(), "lock", *arguments], cwd=folder, capture_output=True)
    assert run.returncode == 0, run.stderr


@pytest.fixture
def project(repo, index):
    repo.write({"app/pyproject.toml": MANIFEST.format(new="8.0.0", dsl="1.0.0", index=index)})
    repo.write({"member/pyproject.toml": MEMBER, "ci.sh": "FLASHINFER_VERSION=8.0.0\n"})
    uv_lock(repo.root / "app")
    return repo


def test_adoption_adds_no_second_lock_and_a_bump_keeps_it_valid(project, index):
    before = project.files()
    project.ok("pin", "--init")
    assert project.files().keys() - before.keys() <= {"BUILD", ".gitignore"}
    assert 'lockfile="app/uv.lock"' in project.read("BUILD")
    assert 'extra="new"' in project.read("BUILD")
    assert "locks flashinfer-python 8.0.0" in project.ok("check", "::").stderr

    run = project.refuses("pin", "--to=8.1.0", saying="app/pyproject.toml:8: dsl==1.0.0")
    project.refuses("pin", "--to=8.9.9", saying="uv could not refresh app/uv.lock")
    [command] = re.findall(r"together, run `([^`]+)`", run.stderr)
    project.ok(*shlex.split(command)[1:], "check", "::")
    after = MANIFEST.format(new="8.1.0", dsl="2.0.0", index=index)
    assert project.read("app/pyproject.toml") == after
    assert project.read("ci.sh") == "FLASHINFER_VERSION=8.1.0\n"
    uv_lock(project.root / "app", "--check")


def test_what_is_wrong_with_the_lock_or_the_pin_is_named(project):
    pin = 'flashinfer_pin(name="fi", lockfile="app/uv.lock", {})'
    for fields, words in [
        ("", "choose one with `extra`"),
        ('extra="gpu"', "no extra or group `gpu`, only new, old"),
        ('version="8.0.0"', "remove `version`"),
    ]:
        project.write({"BUILD": pin.format(fields)})
        project.fails("check", "::", saying=words)
    project.write({"BUILD": pin.format('extra="new"')})
    project.replace("app/pyproject.toml", "==8.0.0", "==8.1.0")
    project.fails("check", "::", saying=["app/pyproject.toml:8", "`uv lock --project app`"])


def test_an_override_moves_with_the_requirement(repo, index):
    text = (
        SIMPLE.format("@", "engine", index) + 'override-dependencies = ["flashinfer-python==@"]\n'
    )
    repo.write({"pyproject.toml": text.replace("@", "0.6.1")})
    repo.write({"BUILD": 'flashinfer_pin(name="fi", lockfile="uv.lock")'})
    uv_lock(repo.root)
    repo.ok("pin", "--to=0.6.12", "check", "::")
    assert repo.read("pyproject.toml") == text.replace("@", "0.6.12")
    uv_lock(repo.root, "--check")


def test_any_other_uv_lock_is_refreshed_or_the_bump_fails(pinned, index):
    pinned.write({"pyproject.toml": SIMPLE.format("0.6.4", "einops", index)})
    pinned.write({"a/b/pyproject.toml": SIMPLE.format("0.6.4", "engine", index)})
    uv_lock(pinned.root)
    uv_lock(pinned.root / "a/b")
    pinned.refuses("pin", "--to=0.6.12", saying="uv could not refresh a/b/uv.lock")
    pinned.replace("a/b/pyproject.toml", "engine", "einops")
    assert "warning" not in pinned.ok("pin", "--to=0.6.12", "check", "::").stderr
    for folder in ".", "a/b":
        uv_lock(pinned.root / folder, "--check")


def test_latest_stops_below_a_conflict_and_keeps_the_lock_valid(repo, tmp_path):
    for version, needs in ("1.0.0", "dsl"), ("1.1.0", "dsl"), ("1.2.0", "dsl>=2"):
        wheels.build(tmp_path, "flashinfer-python", version, [needs])
    for version in "1.0", "2.0":
        wheels.build(tmp_path, "dsl", version, [])
    repo.write({"pyproject.toml": SIMPLE.format("1.0.0", "dsl==1.0", tmp_path)})
    repo.write({"BUILD": 'flashinfer_pin(name="fi", lockfile="uv.lock")'})
    uv_lock(repo.root)
    assert "--to=1.2.0 --also=dsl==2.0" in repo.ok("pin", "--to=latest", "check", "::").stdout
    assert repo.read("pyproject.toml") == SIMPLE.format("1.1.0", "dsl==1.0", tmp_path)
    uv_lock(repo.root, "--check")
