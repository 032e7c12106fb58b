"""Which files are searched."""

import os
import re
import shutil
import time

import pytest

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.report.output import as_text, findings_text
from pants_flashinfer.core.report.plans import plan_report
from pants_flashinfer.core.sites import on_disk
from support.projects import check, commit, git, messages, project, sync, tree, write

OLD = "FLASHINFER_VERSION=0.6.1\n"


def paths(root, **fields):
    return [each.path for each in check(project(root, "0.6.4", **fields)).sites]


def test_a_checkout_and_its_archive_give_the_same_findings(tmp_path):
    root = tmp_path / "checkout"
    write(root, {"vendor/lib/a.sh": OLD})
    commit(root / "vendor/lib")
    write(
        root,
        {
            ".gitmodules": '[submodule "lib"]\n\tpath = vendor/lib\n',
            ".gitignore": "build/\n",
            ".github/a.sh": OLD,
            "docs/.gitignore": "*.sh\n!kept.sh\n",
            "docs/kept.sh": OLD,
            "docs/ignored.sh": OLD,
            "build/a.sh": OLD,
            "dist/a.sh": OLD,
            "env/pyvenv.cfg": "",
            "env/bin/a.sh": OLD,
            "kernel.sh": OLD.encode() + b"\0",
            "deleted.sh": OLD,
        },
    )
    commit(root)
    (root / "deleted.sh").unlink()
    write(root, {"untracked.sh": OLD})
    # Unpacked where the repository around it ignores it.
    archive = root / "build/archive"
    shutil.copytree(root, archive, ignore=shutil.ignore_patterns(".git", "archive"))
    for each in root, archive:
        assert paths(each, unsearched=("dist",)) == [".github/a.sh", "docs/kept.sh", "untracked.sh"]


def test_a_file_in_a_merge_conflict_is_reported_once(tmp_path):
    write(tmp_path, {"a.sh": OLD})
    commit(tmp_path)
    for branch, version in ("one", "0.6.2"), ("other", "0.6.3"):
        git(tmp_path, "checkout", "-q", "-b", branch, *["HEAD^"] * (branch == "other"))
        write(tmp_path, {"a.sh": OLD.replace("0.6.1", version)})
        commit(tmp_path)
    with pytest.raises(Exception, match="merge"):
        git(tmp_path, "merge", "one")
    [message] = messages(project(tmp_path, "0.6.4"))
    assert "a.sh:1: error" in message and "merge conflict markers" in message


def test_an_edit_that_keeps_size_and_time_is_seen(tmp_path):
    write(tmp_path, {"a.sh": OLD})
    before = (tmp_path / "a.sh").stat()
    time.sleep(0.06)
    assert messages(project(tmp_path, "0.6.1")) == []
    write(tmp_path, {"a.sh": OLD.replace("0.6.1", "0.6.2")})
    os.utime(tmp_path / "a.sh", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len(messages(project(tmp_path, "0.6.1"))) == 1


def test_a_large_binary_is_not_read(tmp_path):
    with (tmp_path / "flashinfer.cubin").open("wb") as sparse:
        sparse.truncate(2**38)
    assert messages(project(tmp_path, "0.6.4")) == []


def test_text_past_the_limit_is_refused_if_it_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setattr(on_disk, "LARGEST_FILE", 2**20)
    write(tmp_path, {"named.sh": "#" * 2**21 + f"\n{OLD}", "other.sh": "#" * 2**21})
    [message] = messages(project(tmp_path, "0.6.4"))
    assert message.startswith("named.sh:1: error: files over 1 MB are not searched")


def test_links_stay_links_and_nothing_outside_is_written(tmp_path):
    root = tmp_path / "root"
    write(tmp_path, {"outside/a.sh": OLD, "root/real.sh": OLD, "root/plain": OLD})
    links = {"in.sh": "real.sh", "named.sh": "plain", "out.sh": "../outside/a.sh"}
    links |= {"folder": "../outside", "loop.sh": "loop.sh"}
    for link, target in links.items():
        (root / link).symlink_to(target)
    [finding] = sync(project(root, "0.6.4")).unfixable
    assert "out.sh:1" in str(finding) and "outside the build root" in str(finding)
    assert {link: os.readlink(root / link) for link in links} == links
    assert tree(tmp_path / "outside") == {"a.sh": OLD.encode()}
    assert (root / "real.sh").read_text() == (root / "plain").read_text() == OLD.replace(".1", ".4")


def test_a_repository_that_git_refuses_is_an_error_with_gits_remedy(tmp_path):
    write(tmp_path, {"a.sh": OLD})
    commit(tmp_path)
    foreign = {
        **os.environ,
        "GIT_TEST_ASSUME_DIFFERENT_OWNER": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
    }
    with pytest.raises(PinError, match=r"safe\.directory"):
        paths(tmp_path, environment={**foreign, "GIT_CONFIG_NOSYSTEM": "1"})
    (tmp_path / ".git/index").write_bytes(b"not an index" * 9)
    with pytest.raises(PinError, match="index file corrupt"):
        paths(tmp_path)


def test_a_sparse_checkout_hides_nothing(tmp_path):
    write(tmp_path, {"in/a.sh": OLD, "out/a.sh": OLD, "out/b.sh": "true\n"})
    commit(tmp_path)
    git(tmp_path, "sparse-checkout", "set", "in")
    assert messages(project(tmp_path, "0.6.1")) == []
    [finding] = sync(project(tmp_path, "0.6.4")).unfixable
    assert "out/a.sh:1: error" in str(finding) and "`git sparse-checkout add out`" in str(finding)
    assert not (tmp_path / "out").exists()


def test_the_rest_of_the_repository_is_reported_and_never_written(tmp_path):
    above = {".github/ci.sh": OLD, "sibling/pants.toml": "", "sibling/a.sh": OLD}
    write(tmp_path, {**above, "root/a.sh": OLD})
    commit(tmp_path)
    of = project(tmp_path / "root", "0.6.4", environment={**os.environ, "GITHUB_ACTIONS": "true"})
    findings = check(of).findings
    assert [each.place.path for each in findings] == ["../.github/ci.sh", "a.sh"]
    annotations = re.findall(r"::error file=(.*?),", findings_text(findings, of.git))
    assert annotations == [".github/ci.sh", "root/a.sh"]
    assert "outside the build root" in sync(of).unfixable[0].message
    assert (tmp_path / ".github/ci.sh").read_text() == OLD


@pytest.mark.parametrize(
    "name", ["::error::a.sh", " ::stop-commands::a.sh", "a\n::error::b.sh", "##[error]a.sh"]
)
def test_no_file_name_starts_a_workflow_command(tmp_path, name):
    write(tmp_path, {name: OLD})
    of = project(tmp_path, "0.6.4", environment={**os.environ, "GITHUB_ACTIONS": "true"})
    found = findings_text(check(of).findings, of.git)
    summary = as_text(plan_report(sync(of), dry_run=True).lines, of.environment)
    commands = [
        line for line in f"{found}\n{summary}".splitlines() if re.match(r"\s*::|.*##\[", line)
    ]
    assert len(commands) == 1 and commands[0].startswith("::error file=")
