"""Runs the snippets of the docs."""

import json
import os
import re
import shlex
import subprocess

import tomlkit
import yaml

from support.command import CHECKOUT
from support.docs import snippets
from support.pants import EXECUTABLE, VERSION
from support.projects import commit

ENGINE = 'assert_pkg_version(\n    "flashinfer_python",\n    "{}",\n)\n'


def test_adopting_without_pants(fresh, wheel, index):
    # The plugin's own requirements need the index, so these are versions that it does not have.
    for version in "9.9.0", "9.9.1":
        manifest = f'[project]\ndependencies = ["flashinfer_python=={version}"]\n'
        fresh.write({"python/pyproject.toml": manifest, "python/engine.py": ENGINE.format(version)})
        commit(fresh.root)
    smallest, in_pants, _ = snippets("docs/adopting.md", "toml")
    assert smallest in snippets("README.md", "toml")
    assert (
        tomlkit.parse(in_pants)["GLOBAL"]["plugins"] == tomlkit.parse(smallest)["GLOBAL"]["plugins"]
    )
    config = re.sub(r'git\+[^"]+', wheel.as_uri(), smallest).replace("2.33.0", VERSION)
    config += f'[python-repos]\nfind_links = ["{index.as_uri()}"]\n'
    bazel = 'load("@rules_cc//cc:defs.bzl", "cc_library")\ncc_library(name = "kernels")\n'
    fresh.write({"pants.toml": config, "BUILD": bazel, "csrc/BUILD.bazel": bazel, "build/x": ""})

    before = fresh.files()
    assert "+flashinfer_pin(" in fresh.ok("pin", "--init", "--dry-run").stdout
    assert fresh.files() == before
    for line in "".join(snippets("docs/adopting.md", "sh")).splitlines():
        fresh.ok(*shlex.split(line.replace("0.6.12", "9.9.2"))[1:])
    after = fresh.files()
    assert fresh.read("python/engine.py") == ENGINE.format("9.9.2")
    assert {p for p in after.keys() - before.keys() if "lock" not in p} == {
        "BUILD.pants",
        ".gitignore",
    }
    assert "already the pin" in fresh.ok("pin", "--init").stdout
    assert fresh.files() == after


def test_the_reference_and_the_hook(repo, tmp_path):
    build = "\n".join(snippets("docs/reference.md", "python"))
    repo.write({"BUILD": build, "Dockerfile": "FROM scratch\n", ".gitignore": "/.p*\n/dist\n"})
    repo.lock()
    repo.ok("pin", "check", "export-codegen", "::")
    assert '"0.6.4 on 0.1.6"' in repo.read("dist/codegen/versions.h")
    _, export = snippets("docs/automation.md", "sh")
    subprocess.run(export, shell=True, cwd=repo.root, env={"GITHUB_ENV": tmp_path / "env"})
    assert "FLASHINFER_VERSION=0.6.4\n" in (tmp_path / "env").read_text()

    _, workflow, _, dependabot = map(yaml.safe_load, snippets("docs/automation.md", "yaml"))
    entry = workflow["jobs"]["pin"]["steps"][-1]["run"]
    assert dependabot["updates"][0]["ignore"] and json.loads(
        snippets("docs/automation.md", "json")[0]
    )
    commit(repo.root)
    script = "#!/bin/sh\n" + entry.replace("pants", EXECUTABLE, 1)
    repo.write({".git/hooks/pre-commit": script, "Dockerfile": "ARG FLASHINFER_VERSION=0.6.1\n"})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    run = subprocess.run(
        ["git", *identity, "commit", "--all", "--message=drift"],
        cwd=repo.root,
        env={**os.environ, **repo.environment},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1 and "Dockerfile:1: error" in run.stderr


def test_the_page_on_sites(pinned):
    [script], [build] = snippets("docs/sites.md", "sh"), snippets("docs/sites.md", "python")
    legacy = {"benchmarks/legacy/requirements.txt": "flashinfer-python==0.6.4\n"}
    pinned.write(
        {"BUILD": build, "a.sh": script, "server/engine.py": ENGINE.format("0.6.4"), **legacy}
    )
    summary = pinned.ok("pin", "--to=0.6.12", "--format=json").json()
    # In this order, a run that is killed part of the way leaves a stale lock.
    assert summary["files"][:4] == ["BUILD", "a.sh", "server/engine.py", "default.lock"]
    assert pinned.read("a.sh") == script.replace("0.6.4", "0.6.12")


def test_the_page_on_hardware(repo):
    [verify] = snippets("docs/hardware.md", "dockerfile")
    assert set(verify.splitlines()) <= set(
        (CHECKOUT / "src/docker/Dockerfile").read_text().splitlines()
    )
    repo.write({"BUILD": snippets("docs/hardware.md", "python")[0]})
    repo.lock("cu130")
    assert "flashinfer-jit-cache 0.6.4+cu130" in repo.ok("check", "::").stderr
