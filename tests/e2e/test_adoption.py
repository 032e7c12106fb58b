"""`--init`, and pins in the states and habits of real repositories."""

import os
import shutil

from support.projects import commit, write

SUBMODULES = "3rdparty/gtest", "later"
BAZEL = 'package(default_visibility = ["//visibility:public"])\ncc_library(name = "gtest")\n'


def test_bazel_files_that_git_does_not_list_and_a_second_package(fresh, base_config):
    write(fresh.root / "3rdparty/gtest", {"BUILD": BAZEL})
    commit(fresh.root / "3rdparty/gtest")
    fresh.write(
        {
            "pants.toml": base_config,
            ".gitmodules": "".join(f'[submodule "{p}"]\npath = {p}\n' for p in SUBMODULES),
            "csrc/.gitignore": "_deps/\n",
            "csrc/_deps/absl/BUILD.bazel": BAZEL,
            "requirements.txt": "flashinfer-python==8.0.0\ntensors==2.1.0\n",
            "archive/Dockerfile": "RUN pip install flashinfer-python==0.6.1 tensors==2.0.0\n",
        }
    )
    commit(fresh.root)
    for options in [], ["--package=tensors"]:
        fresh.ok("pin", "--init", *options)
        fresh.ok("generate-lockfiles")
    fresh.write({"later/BUILD": BAZEL})
    said = fresh.ok("check", "::").stderr
    assert "locks flashinfer-python 8.0.0" in said and "locks tensors 2.1.0" in said
    assert fresh.ok("pin", "--to=2.2.0", "--format=json", "//:tensors").json()["files"][:2] == [
        "BUILD",
        "requirements.txt",
    ]


def test_a_daemon_that_was_started_without_git_recovers(fresh, pinned, tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("bin")
    fresh.write(pinned.files())
    for folder in os.environ["PATH"].split(os.pathsep)[::-1]:
        for name in set(os.listdir(folder) if os.path.isdir(folder) else ()) - {"git"}:
            (tmp_path / name).unlink(missing_ok=True)
            (tmp_path / name).symlink_to(f"{folder}/{name}")
    assert shutil.which("git", path=tmp_path) is None
    fresh.fails("check", "::", env={"PATH": str(tmp_path)}, saying="`git` is not on the PATH")
    fresh.ok("check", "::")


def test_a_parametrized_resolve(repo):
    defaults = '__defaults__(all=dict(resolve=parametrize("default", "cu130")))\n'
    users = 'pin_env_file(name="env", pin="fi", generate_to="fi.env", checked_in=True)\n'
    users += 'pin_docker_images(name="i", pin="fi@resolve=cu130", instructions=["FROM scratch"])\n'
    users += 'pin_docker_images(name="j", pin="fi", instructions=["FROM scratch"])\n'
    direct = 'flashinfer_pin(version="0.6.4", resolve=parametrize("default", "cu130"))'
    for build in direct, f'{defaults}flashinfer_pin(version="0.6.4")':
        repo.write({"fi/BUILD": build, "BUILD": users, "a.sh": "FLASHINFER_VERSION=0.6.4\n"})
        assert "resolve=cu130" in repo.ok("list", "::").stdout
        repo.lock("default", "cu130")
        repo.ok("pin", "--to=0.6.12", "fi", "check", "::")
        assert repo.locked("cu130.lock")["flashinfer-python"] == "0.6.12"
        assert "0.6.12" in repo.read("a.sh") and "0.6.12" in repo.read("fi.env")


def test_a_ban_reason_cannot_start_a_workflow_command(pinned):
    pinned.replace(
        "BUILD", "companions", 'banned={"0.6.4": "bad\\n::stop-commands::x"}, companions'
    )
    run = pinned.fails("check", "::", env={"GITHUB_ACTIONS": "true"}, saying="stop-commands")
    assert "\n::stop-commands" not in run.output
