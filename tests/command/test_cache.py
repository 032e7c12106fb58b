"""The cache is never the reason for a wrong answer."""

import os
import random
import shutil

import pytest

from support import command
from support.projects import commit, git
from support.standalone import DRIFTED, PIN, SITE, lock


def is_repeated(repo):
    """Whether a check passes without loading the judge."""
    return "core.check.judge" not in repo.ok("check", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr


def entries(repo):
    return [file for file in repo.cache.rglob("*") if file.is_file()]


def test_a_pass_is_repeated_until_a_site_or_a_declaration_changes(repo):
    assert [is_repeated(repo), is_repeated(repo)] == [False, True]
    repo.write({"a.sh": f"# moved\n{SITE}", "new.py": "import flashinfer\n"})
    assert is_repeated(repo)
    for path, text in ("a.sh", SITE * 2), ("BUILD", f"\n{PIN}"), ("sub/BUILD", ""):
        repo.write({path: text})
        assert [is_repeated(repo), is_repeated(repo)] == [False, True]
    assert git(repo.root, "status", "--short", "--ignored").count("\n") == 3


def test_an_edit_that_keeps_the_size_and_the_time(repo):
    for path in "a.sh", "default.lock":
        repo.ok("check")
        before, text = (repo.root / path).stat(), repo.read(path)
        repo.write({path: text.replace("0.6.4", "0.6.1")})
        os.utime(repo.root / path, ns=(before.st_atime_ns, before.st_mtime_ns))
        repo.fails("check", saying="0.6.1")
        repo.write({path: text})


def test_a_switch_of_branches(repo):
    repo.write({"b.py": '# flashinfer\n\n\n\n\nTUNED = "0.6.5"\n'})
    first = commit(repo.root)
    repo.write(
        {"BUILD": PIN.replace("0.6.4", "0.6.5"), "default.lock": lock("flashinfer-python==0.6.5")}
    )
    second = commit(repo.root)
    for revision, code, sites in [(first, 0, 1), (second, 1, 2)] * 2:
        git(repo.root, "checkout", "-q", revision)
        assert repo.run("check").code == code
        assert len(repo.ok("pin", "--list", "--format=json").json()) == sites


def test_an_upgrade_of_the_plugin(repo, tmp_path):
    shutil.copytree(command.CHECKOUT / "pants-plugins", tmp_path / "plugin")
    env = {"PYTHONPATH": str(tmp_path / "plugin")}
    repo.write({"c.sh": f"MIN_{DRIFTED}"})
    repo.ok("check", env=env)
    words = tmp_path / "plugin/pants_flashinfer/core/sites/meaning/vocabulary.py"
    words.write_text(words.read_text().replace(" min ", " mxn "))
    repo.fails("check", env=env, saying="c.sh:1")


@pytest.mark.parametrize("seed", range(3))
def test_a_corrupt_cache(repo, seed):
    chance, expected = random.Random(seed), repo.ok("check")
    assert len(entries(repo)) == 2
    for file in entries(repo):
        data = file.read_bytes()
        at = chance.randrange(len(data))
        file.write_bytes([data[:at], data.replace(b"0.6.4", b"0.6.1"), os.urandom(at)][seed])
    assert repo.ok("check") == expected


def test_a_cache_that_cannot_be_written(repo):
    """Root may write anywhere, so a file and a folder stand in the way here."""
    expected = repo.ok("check")
    for file in entries(repo):
        file.unlink()
        file.mkdir(mode=0o500)
    assert repo.ok("check") == expected and entries(repo) == []
    shutil.rmtree(repo.cache)
    repo.cache.write_text("")
    repo.cache.chmod(0o400)
    assert repo.ok("check") == expected


def test_no_cache_lies_in_the_work_tree_or_holds_an_options_value(repo):
    repo.ok("check", env={"PANTS_PYTHON_REPOS_INDEXES": "['https://me:hunter2@example.invalid']"})
    assert not any(b"hunter2" in file.read_bytes() for file in entries(repo))
    repo.cache = repo.root / ".cache"
    repo.ok("check")
    assert not repo.cache.exists()


def test_several_runs_at_once(repo):
    repo.write({f"many/{number}.sh": SITE for number in range(300)})
    for text, code in (SITE, 0), (DRIFTED, 1), (SITE, 0):
        repo.write({"many/7.sh": text})
        started = [command.start(repo.root, "check", cache=repo.cache) for _ in range(4)]
        runs = list(map(command.finish, started))
        assert runs == [repo.run("check", "--no-cache")] * 4 and runs[0].code == code


CONTENTS = [
    *(SITE, f"\n{SITE}", f"{SITE.strip()} {SITE}", SITE * 2, DRIFTED, "", "import flashinfer\n"),
    *("pip install flashinfer-python\n", "\n\npip install flashinfer-python\n"),
]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_it_answers_as_it_would_with_no_cache(repo, seed):
    chance = random.Random(seed)
    arguments = ["check", *(["--staged"] if seed % 2 else [])]
    repo.write({".gitignore": "hidden\n", "hidden": SITE})
    (repo.root / "link.sh").symlink_to("hidden")
    for _ in range(12):
        path = chance.choice(["a.sh", "b.sh", "c/d.sh", "hidden"])
        if chance.random() < 0.2:
            (repo.root / path).unlink(missing_ok=True)
        else:
            repo.write({path: chance.choice(CONTENTS)})
        if chance.random() < 0.7:
            git(repo.root, "add", "-A")
        assert repo.run(*arguments) == repo.run(*arguments, "--no-cache")
