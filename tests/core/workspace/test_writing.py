"""Faults at every point of a write."""

import errno
import itertools
import os
import resource
import signal

import pytest

from pants_flashinfer.core.base.findings import PinError, errors
from pants_flashinfer.core.bump.plan import plan_sync
from pants_flashinfer.core.workspace.files import Change
from pants_flashinfer.core.workspace.writing import write_all
from support.projects import check, project, sync, tree, write

OLD, NEW = b"FLASHINFER_VERSION=0.6.1\n", b"FLASHINFER_VERSION=0.6.4\n"
FILES = {"a.sh": OLD, "b/b.sh": OLD + b"#" * 9000, "c.sh": OLD}
STEPS = "fchmod", "link", "replace", "mkdir"


def planned(root):
    write(root, FILES)
    return [
        *plan_sync(project(root, "0.6.4"), {"//:flashinfer"}).changes,
        Change("n/e/w", None, b""),
    ]


def at_step(patch, number, fault):
    """Make the numbered system call of a write do `fault` first."""
    calls = itertools.count()

    def wrap(real):
        def call(*arguments):
            if next(calls) == number:
                fault()
            return real(*arguments)

        return call

    for name in STEPS:
        patch.setattr(os, name, wrap(getattr(os, name)))


def full_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def in_a_child(action):
    """The child's exit status."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        action()
        os._exit(0)
    except PinError:
        os._exit(2)
    finally:
        os._exit(1)


@pytest.mark.parametrize("step", range(13))
def test_a_full_disk_at_any_step_leaves_every_file(tmp_path, step):
    changes = planned(tmp_path)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(PinError, match="No space left"):
        at_step(patch, step, full_disk)
        write_all(str(tmp_path), changes)
    assert tree(tmp_path) == FILES
    assert not (tmp_path / "n").exists()


def test_a_file_size_limit_leaves_every_file(tmp_path):
    changes = planned(tmp_path)

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        write_all(str(tmp_path), changes)

    assert in_a_child(limited) == 2
    assert tree(tmp_path) == FILES


@pytest.mark.parametrize("step", range(13))
def test_after_a_kill_files_are_whole_check_fails_and_one_command_finishes(tmp_path, step):
    changes = planned(tmp_path)

    def killed():
        at_step(pytest.MonkeyPatch(), step, lambda: os.kill(os.getpid(), signal.SIGKILL))
        write_all(str(tmp_path), changes)

    assert in_a_child(killed) == -signal.SIGKILL
    for path, before in FILES.items():
        assert tree(tmp_path)[path] in (before, before.replace(OLD, NEW))
    assert errors(check(project(tmp_path, "0.6.4")).findings)
    sync(project(tmp_path, "0.6.4"))
    assert tree(tmp_path) == {path: data.replace(OLD, NEW) for path, data in FILES.items()}


def test_a_read_only_file_leaves_every_file(tmp_path):
    changes = planned(tmp_path)
    (tmp_path / "c.sh").chmod(0o444)
    with pytest.raises(PinError, match=r"c\.sh is read-only"):
        write_all(str(tmp_path), changes)
    assert tree(tmp_path) == FILES


@pytest.mark.parametrize("path", ["c.sh", "n/e/w"])
def test_a_file_edited_since_the_plan_is_not_overwritten(tmp_path, path):
    changes = planned(tmp_path)
    write(tmp_path, {path: b"mine"})
    with pytest.raises(PinError, match=f"{path} was edited"):
        write_all(str(tmp_path), changes)
    assert tree(tmp_path) == {**FILES, path: b"mine"}


def test_the_mode_stays(tmp_path):
    changes = planned(tmp_path)
    (tmp_path / "a.sh").chmod(0o750)
    write_all(str(tmp_path), changes)
    assert ((tmp_path / "a.sh").stat().st_mode & 0o777, tree(tmp_path)["a.sh"]) == (0o750, NEW)


@pytest.mark.parametrize("code", [errno.EPERM, errno.EXDEV])
def test_no_hard_links_or_another_mount(tmp_path, monkeypatch, code):
    def unsupported(*_):
        raise OSError(code, os.strerror(code))

    changes = planned(tmp_path)
    monkeypatch.setattr(os, "link", unsupported)
    write_all(str(tmp_path), changes)
    assert tree(tmp_path) == {change.path: change.after for change in changes}


@pytest.mark.parametrize("path", ["../x", "link/x", ".git/hooks/x"])
def test_nothing_is_written_outside(tmp_path, path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root/link").symlink_to(tmp_path)
    with pytest.raises(PinError, match="outside"):
        write_all(str(tmp_path / "root"), [Change(path, None, b"x")])
    assert os.listdir(tmp_path) == ["root"]
