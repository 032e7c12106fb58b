"""`--outdated`, `--to=latest`, and the pull request that comes of it."""

import os
import subprocess

import pytest
import yaml

from support.docs import snippets
from support.indexes import publish, served
from support.pants import EXECUTABLE
from support.projects import commit, git, write

PIN = """flashinfer_pin(
    name="flashinfer",
    version="10.0.0",
    companions=["flashinfer-cubin"],
    banned={"==10.2.*": "hangs"},
)
"""
MANIFEST = '[project]\nname = "app"\ndependencies = ["flashinfer-python==10.0.0", "dsl==1.0.0"]\n'
# Stands in for GitHub's command. The file `open` holds the number of the open pull request.
GH = """#!/bin/sh
echo "$*" >> "$RUNNER_TEMP/gh.log"
case "$2" in
  list) cat "$RUNNER_TEMP/open" ;;
  create) echo 7 > "$RUNNER_TEMP/open" ;;
esac
"""


@pytest.fixture
def behind(repo, tmp_path, monkeypatch):
    """Locked at 10.0.0. These releases are newer than any that the other tests' index has."""
    for version in "10.0.0", "10.1.0", "10.2.0", "10.2.1", "10.3.0", "10.5.0rc1":
        needs = ["dsl>=2" if version == "10.3.0" else "dsl"]
        publish(tmp_path / "public", "flashinfer-python", version, needs)
        publish(tmp_path / "public", "flashinfer-cubin", version)
    publish(tmp_path / "public", "flashinfer-python", "10.4.0")
    repo.write({"BUILD": PIN, "pyproject.toml": MANIFEST, ".gitignore": "/.p*\n"})
    with served(tmp_path) as url:
        monkeypatch.setenv("PANTS_PYTHON_REPOS_INDEXES", f"['{url}/public']")
        repo.lock()
        yield repo


def test_each_release_between_has_its_cause_and_latest_stops_below_them(behind):
    before = behind.files()
    [outlook] = behind.ok("pin", "--outdated", "--format=json").json()
    assert [outlook[key] for key in ("locked", "published", "passing")] == [
        "10.0.0",
        "10.4.0",
        "10.1.0",
    ]
    assert [
        (e["above"], e["up_to"], e["cause"], e["path"], e["also"]) for e in outlook["blocked"]
    ] == [
        ("10.3.0", "10.4.0", "companion", None, []),
        ("10.2.1", "10.3.0", "conflict", "pyproject.toml", ["dsl==2.0.0"]),
        ("10.1.0", "10.2.1", "ban", "BUILD", []),
    ]
    assert "10.0.0 -> 10.3.0" in behind.ok("pin", "--to=latest", "--also=dsl", "--dry-run").stdout
    assert behind.files() == before
    text = behind.ok("pin", "--to=latest", "--format=markdown").stdout
    assert text.startswith("# Bump flashinfer-python to 10.1.0\n")
    assert behind.read("pyproject.toml") == MANIFEST.replace("10.0.0", "10.1.0")
    after = behind.files()
    assert "Nothing to change" in behind.ok("pin", "--to=latest", "check", "::").stdout
    assert behind.files() == after


def test_the_documented_workflow_opens_one_pull_request_and_updates_it(behind, tmp_path):
    documents = map(yaml.safe_load, snippets("docs/automation.md", "yaml"))
    [job] = [each["jobs"]["bump"] for each in documents if "bump" in each.get("jobs", ())]
    steps = [
        step["run"] for step in job["steps"] if "get-pants" not in step.get("run", "get-pants")
    ]
    write(tmp_path, {"bin/gh": GH, "bin/pants": f'#!/bin/sh\nexec {EXECUTABLE} "$@"\n', "open": ""})
    for tool in (tmp_path / "bin").iterdir():
        tool.chmod(0o755)
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "--bare", remote)
    base = commit(behind.root)
    git(behind.root, "remote", "add", "origin", remote)
    own = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "RUNNER_TEMP": str(tmp_path)}
    environment = {**os.environ, **behind.environment, **job["env"], **own}

    def run():
        (tmp_path / "gh.log").write_text("")
        for step in steps:
            subprocess.run(["bash", "-e", "-c", step], cwd=behind.root, env=environment, check=True)
        return (tmp_path / "gh.log").read_text()

    said = run()
    assert "pr create" in said and "Bump flashinfer-python to 10.1.0" in said
    assert "--draft" not in said
    assert "10.1.0" in git(remote, "show", f"{job['env']['BRANCH']}:pyproject.toml")
    assert run() == ""

    git(behind.root, "reset", "--hard", base)
    behind.write({"notes.py": "# flashinfer 10.0.0 has a workaround here\n"})
    commit(behind.root)
    said = run()
    assert "pr edit 7" in said and "pr ready 7 --undo" in said and "pr create" not in said
    assert "- [ ] `notes.py:1`" in (tmp_path / "body.md").read_text()
