"""`check` and `pin` without Pants. support/parity.py compares them with Pants's."""

import re
import shlex

import pytest

from support.projects import git, tree
from support.standalone import DRIFTED, SITE, lock


def test_a_drifted_site_is_reported_shown_and_repaired(repo):
    repo.write({"b.sh": DRIFTED})
    repo.fails("check", saying="b.sh:1: error")
    assert [e["path"] for e in repo.run("check", "--format=json").json()["findings"]] == ["b.sh"]
    assert [e["agrees"] for e in repo.ok("pin", "--list", "--format=json").json()] == [True, False]
    assert "0.6.1 is a pin by rule 3" in repo.ok("pin", "--why=b.sh:1").stdout
    assert f"+{SITE}" in repo.ok("pin", "--dry-run").stdout
    assert repo.read("b.sh") == DRIFTED
    assert "`b.sh:1`: `0.6.1` to `0.6.4`" in repo.ok("pin", "--format=markdown").stdout
    assert "In agreement: 2 sites." in repo.ok("check").stdout


@pytest.mark.parametrize(
    ("found", "purpose", "after"),
    [("0.6.1", "move it", "0.6.4"), ("0.6.1", "keep it", "0.6.1"), ("0.7.0", "undo it", "0.6.4")],
)
def test_each_command_in_its_advice_runs_where_the_user_is(repo, found, purpose, after):
    repo.write({"it's/a b.sh": SITE.replace("0.6.4", found)})
    said = repo.fails("check", "--root=repo", folder="..", saying="error").stderr
    [advice] = re.findall(rf"To {purpose}, run `pants-flashinfer ([^`]+)`", said)
    repo.ok(*shlex.split(advice), folder="..")
    repo.ok("check", folder="it's")
    assert repo.read("it's/a b.sh") == SITE.replace("0.6.4", after)


def test_it_never_locks_and_says_what_needs_pants(repo):
    repo.write({"a.sh": SITE.replace("0.6.4", "0.7.0")})
    before = tree(repo.root)
    for arguments in ["check"], ["pin"], ["pin", "--to=0.7.0"]:
        repo.fails(*arguments, saying="`pants pin --to=0.7.0` (that needs Pants)")
    assert tree(repo.root) == before
    repo.write({"default.lock": lock("flashinfer-python==0.6.3")})
    repo.fails("check", saying="--resolve=python-default` (that needs Pants)")


def test_an_edit_that_leaves_a_uv_lock_behind_is_an_error(repo):
    manifest = '[project]\ndependencies = ["flashinfer-python==0.6.1"]\n'
    entry = '[[package]]\nname = "flashinfer-python"\nversion = "{}"\nsource = {{}}\n'
    repo.write({"app/pyproject.toml": manifest, "app/uv.lock": entry.format("0.6.1")})
    repo.fails("pin", saying="Run `uv lock --project app`")
    repo.write({"app/pyproject.toml": manifest, "app/uv.lock": entry.format("0.6.4")})
    repo.ok("pin")


def test_a_hook_judges_what_is_staged(repo):
    repo.write({"scratch.sh": DRIFTED, "a.sh": DRIFTED, "sub/BUILD": "flashinfer_pin("})
    repo.ok("check", "--staged")
    git(repo.root, "add", "a.sh")
    repo.write({"a.sh": SITE})
    repo.fails("check", "--staged", saying="a.sh:1: error")
    (repo.root / "a.sh").unlink()
    repo.fails("check", "--staged", saying="a.sh:1: error")


def test_a_lock_counts_if_it_is_staged_or_ignored(repo):
    git(repo.root, "rm", "--cached", "default.lock")
    repo.fails("check", "--staged", saying="default.lock is missing")
    repo.write({".gitignore": "*.lock\n"})
    repo.ok("check", "--staged")
    repo.write({".gitignore": ""})
    repo.fails("check", "--staged", saying="default.lock is missing")


def test_a_wrong_command_line_or_folder_is_named(repo):
    assert "--dry-run" in repo.ok("pin", "--help").stdout
    assert repo.run("pin", "--list", "--why=a.sh").code == repo.run().code == 2
    repo.fails("check", "//:torch", saying="Name one of //:flashinfer")
    repo.fails("check", folder="..", saying="no pants.toml")
    assert repo.run("check", "--format=json", folder="..").json()["error"].startswith("there is no")
