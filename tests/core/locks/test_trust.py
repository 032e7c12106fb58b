import json
from pathlib import Path

import pytest

from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.locks.reading import read_lock
from pants_flashinfer.core.locks.trust import check_lock
from pants_flashinfer.core.model.commands import Commands
from pants_flashinfer.core.model.project import DeclaredRequirement
from support.projects import COMMIT, lock, package, pin

LOCKS = {
    file.name: file.read_bytes()
    for file in (Path(__file__).parents[2] / "fixtures/locks").iterdir()
}
FORMATS = ["header.lock", "sibling.lock", "platforms.lock", "uv.lock"]
EXACT = "flashinfer-python==0.6.4"


def problems(of_lock, *requirements, **fields):
    declared = [
        DeclaredRequirement(text, "default", Place("r.txt", 2), "file") for text in requirements
    ]
    return "\n".join(
        map(
            str,
            check_lock(
                pin(**fields),
                of_lock,
                declared,
                Commands("pants", "pants generate-lockfiles --resolve=default"),
            ).findings,
        )
    )


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("saved", [b"\n", b"\r\n"])
def test_every_format(name, saved):
    read = read_lock(name, {path: data.replace(b"\n", saved) for path, data in LOCKS.items()})
    [version] = {str(each.version) for each in read.by_name()["flashinfer-python"]}
    assert version == "0.6.4"
    assert read.by_name()["flashinfer-python"][0].files == (
        "flashinfer_python-0.6.4-py3-none-any.whl",
    )
    assert problems(read, "FlashInfer_Python == 0.6.4") == ""
    assert "r.txt:2: error: the lockfile default.lock is stale" in problems(
        read, "flashinfer-python"
    )


@pytest.mark.parametrize("name", FORMATS)
def test_a_lock_that_is_cut_short_never_crashes_or_gives_another_version(name):
    refused = 0
    for length in range(0, len(LOCKS[name]), 23):
        try:
            cut = read_lock(name, {**LOCKS, name: LOCKS[name][:length]})
        except PinError as e:
            assert name in str(e)
            refused += 1
        else:
            assert {str(p.version) for p in cut.by_name().get("flashinfer-python", ())} <= {"0.6.4"}
    assert refused > 20


def test_a_uv_lock_that_lost_whole_packages_is_refused():
    cut = LOCKS["uv.lock"].rpartition(b"[[package]]")[0]
    with pytest.raises(PinError, match="cut short"):
        read_lock("uv.lock", {**LOCKS, "uv.lock": cut})


def test_a_uv_lock_needs_its_metadata():
    with pytest.raises(PinError, match=r"uv\.lock\.metadata, is missing"):
        read_lock("uv.lock", {"uv.lock": LOCKS["uv.lock"]})


@pytest.mark.parametrize("extra", [{}, {"commit_id": COMMIT}])
def test_a_commit_is_read_and_credentials_are_not(extra):
    artifact = {"url": "git+https://me:hunter2@example.invalid/f.git@1a2b3c4d", **extra}
    entry = {"project_name": "flashinfer-python", "version": "0.3.1", "artifacts": [artifact]}
    text = json.dumps({"locked_resolves": [{"locked_requirements": [entry]}]})
    read = read_lock("x", {"x": text.encode()})
    assert read.packages[0].commit == extra.get("commit_id", "1a2b3c4d")
    assert "hunter2" not in repr(read)


def test_staleness_is_judged_for_the_family_alone():
    assert problems(lock(EXACT, requirements=[EXACT, "torch==1"]), EXACT, "torch==2") == ""
    dropped = lock(EXACT, requirements=[EXACT, "flashinfer-cubin==0.6.4"])
    assert "`flashinfer-cubin==0.6.4`, which nothing requires now" in problems(dropped, EXACT)


@pytest.mark.parametrize(
    ("packages", "words"),
    [
        (["flashinfer-python==0.7.0"], "0.7.0, which is outside `flashinfer-python<0.7`"),
        ([EXACT, "flashinfer-python==0.6.1"], "2 versions of flashinfer-python (0.6.1, 0.6.4)"),
        (["flashinfer-python==0.6.1", "flashinfer-cubin==0.6.12"], "cubin 0.6.12 beside"),
        ([EXACT, "flashinfer-jit-cache-sm90a==0.6.1+cu130"], "sm90a 0.6.1+cu130 beside"),
        (
            [EXACT, "flashinfer-jit-cache==0.6.4+cu130", "flashinfer-jit-cache-sm90a==0.6.4+cu129"],
            "mixes CUDA builds",
        ),
        (["torch==2.9"], "does not hold flashinfer-python"),
    ],
)
def test_a_lock_that_cannot_be_trusted(packages, words):
    wanted = "flashinfer-python<0.7"
    assert words in problems(lock(*packages, requirements=[wanted]), wanted)


def test_companions_must_be_locked_except_beside_a_commit():
    companions = {"companions": ("flashinfer-cubin",)}
    assert "does not hold the companion flashinfer-cubin" in problems(lock(EXACT), **companions)
    assert problems(lock(package(EXACT, commit=COMMIT)), **companions) == ""
    assert problems(lock(EXACT, "flashinfer-bench==1.0")) == ""


@pytest.mark.parametrize(
    ("rule", "bans"),
    [
        ("0.6.4", True),
        ("0.6.40", False),
        (">=0.6,<0.6.5", True),
        ("flashinfer_python==0.6.4 with apache-tvm-ffi>=0.1.8", True),
        ("0.6.4 with apache-tvm-ffi<0.1.8", False),
        ("0.6.4 with torch", False),
        ("apache-tvm-ffi 0.1.8", True),
    ],
)
def test_banned(rule, bans):
    found = problems(lock(EXACT, "apache-tvm-ffi==0.1.8"), banned=((rule, "it hangs"),))
    assert ("it hangs" in found) == bans


def test_a_ban_on_a_release_spares_a_commit_with_its_number():
    commit = lock(package(EXACT, commit=COMMIT))
    assert problems(commit, banned=(("0.6.4", "no"),)) == ""
    assert "reverted" in problems(commit, banned=((COMMIT[:8], "reverted"),))


@pytest.mark.parametrize(
    ("file", "platform", "has"),
    [
        ("x-1-py3-none-any.whl", "linux_aarch64", True),
        ("x-1.tar.gz", "aarch64", True),
        ("x-1-cp39-abi3-manylinux_2_28_aarch64.whl", "linux/arm64", True),
        ("x-1-cp39-abi3-manylinux_2_28_x86_64.whl", "linux_aarch64", False),
        ("x-1-cp39-abi3-macosx_11_0_arm64.whl", "linux_arm64", False),
        ("a-1-cp39-abi3-musllinux_1_2_x86_64.whl", "linux_x86_64", False),
        ("a-1-cp39-abi3-musllinux_1_2_x86_64.whl", "musllinux_x86_64", True),
        ("a-1-cp39-abi3-musllinux_1_2_x86_64.manylinux2014_aarch64.whl", "linux_x86_64", False),
    ],
)
def test_platforms(file, platform, has):
    assert (problems(lock(package(EXACT, files=(file,))), platforms=(platform,)) == "") == has


JIT = "flashinfer-jit-cache"


@pytest.mark.parametrize(
    ("recorded", "present", "platform", "words"),
    [
        (["sm90a"], ["sm90a"], "linux_x86_64", ""),
        (["sm90a"], ["sm90a"], "linux_aarch64", "Add those to `companions`"),
        (["sm90a"], ["sm90a", "sm110a", "sm121a"], "linux_aarch64", ""),
        (["sm90a"], ["sm90a", "sm110a", "sm121a"], "linux_x86_64", ""),
        (["sm110a", "sm121a"], ["sm110a", "sm121a"], "linux_aarch64", ""),
        (["sm110a", "sm121a"], ["sm110a", "sm121a"], "linux_x86_64", "Lock with Pex on x86_64"),
    ],
)
def test_dependencies_that_differ_by_cpu(recorded, present, platform, words):
    def built(name, **fields):
        cpus = ["aarch64"] if name.endswith(("110a", "121a")) else ["aarch64", "x86_64"]
        files = tuple(f"a-0.7.0-cp39-abi3-manylinux_2_28_{cpu}.whl" for cpu in cpus)
        return package(f"{name}==0.7.0+cu130", files=files, **fields)

    shim = built(JIT, requires=tuple(f"{JIT}-{each}" for each in recorded))
    of_lock = lock("flashinfer-python==0.7.0", shim, *(built(f"{JIT}-{each}") for each in present))
    found = problems(of_lock, platforms=(platform,))
    assert words in found and bool(found) == bool(words)
