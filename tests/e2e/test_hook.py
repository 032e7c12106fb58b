"""The installed command as a commit hook, where there is no Pants."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from support.command import CHECKOUT
from support.docs import snippets
from support.projects import commit, copy_checkout, git
from support.standalone import DRIFTED, SITE, Standalone


@pytest.fixture
def repo(tmp_path):
    return Standalone(tmp_path)


def shell(repo, *command):
    """With git and the system's own programs on the PATH, and nothing else."""
    path = os.pathsep.join([os.path.dirname(shutil.which("git")), os.defpath])
    path = os.pathsep.join(e for e in path.split(os.pathsep) if not shutil.which("pants", path=e))
    identity = {
        f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    own = {
        "PATH": path,
        "XDG_CACHE_HOME": str(repo.cache),
        "PRE_COMMIT_HOME": str(repo.cache / "hooks"),
    }
    return subprocess.run(
        command,
        cwd=repo.root,
        env={**os.environ, **identity, **own},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_pre_commit_installs_it_from_git_and_it_stops_only_a_drifted_commit(repo, tmp_path):
    copy_checkout(CHECKOUT, tmp_path / "plugin")
    config = yaml.safe_load(snippets("docs/automation.md", "yaml")[0])
    config["repos"][0].update(repo=(tmp_path / "plugin").as_uri(), rev=commit(tmp_path / "plugin"))
    files = {
        ".pre-commit-config.yaml": yaml.safe_dump(config),
        # Each of these needs a library of its own.
        "ci.yml": 'env:\n  FLASHINFER_VERSION: "0.6.4"\n',
        "README.md": "```sh\npip install flashinfer-python==0.6.4\n```\n",
        "a.sh": DRIFTED,
    }
    repo.write(files)
    git(repo.root, "add", "-A")
    repo.write({"scratch.sh": DRIFTED})
    assert shell(repo, sys.executable, "-m", "pre_commit", "install").returncode == 0
    stopped = shell(repo, "git", "commit", "-m", "drift")
    assert stopped.returncode == 1 and "a.sh:1: error" in stopped.stdout, stopped.stdout
    assert "scratch.sh" not in stopped.stdout

    [advice] = re.findall(r"To move it, run `([^`]+)`", stopped.stdout)
    assert shell(repo, *shlex.split(advice)).returncode == 0
    assert shell(repo, "git", "commit", "-m", "not staged yet").returncode == 1
    repo.write({"scratch.sh": DRIFTED})
    git(repo.root, "add", "a.sh")
    passed = shell(repo, "git", "commit", "-m", "clean")
    assert passed.returncode == 0 and "Passed" in passed.stdout, passed.stdout
    assert git(repo.root, "show", "HEAD:a.sh") == SITE.strip()


def test_a_plain_git_hook_sees_the_index_of_that_very_commit(repo):
    [script] = [each for each in snippets("docs/automation.md", "sh") if "pants-flashinfer" in each]
    program = f"env PYTHONPATH={CHECKOUT}/pants-plugins {sys.executable} -m pants_flashinfer.cli"
    repo.write({".git/hooks/pre-commit": script.replace("pants-flashinfer", program)})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    repo.write({"a.sh": DRIFTED, "BUILD": repo.read("BUILD") + "\n"})
    assert shell(repo, "git", "commit", "--all", "-m", "drift").returncode == 1
    git(repo.root, "add", "a.sh")
    assert shell(repo, "git", "commit", "-m", "only this", "BUILD").returncode == 0
    assert shell(repo, "git", "commit", "-m", "drift").returncode == 1
