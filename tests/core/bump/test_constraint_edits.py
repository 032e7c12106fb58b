"""Editing the constraint, and freezing the other packages."""

import pytest

from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.bump.constraint_edits import move_constraint
from pants_flashinfer.core.model.project import DeclaredRequirement
from pants_flashinfer.core.model.requirements import generated_requirements
from pants_flashinfer.core.resolving import freeze
from pants_flashinfer.core.workspace import edits
from support.projects import COMMIT, lock, locked, package, pin, project, write

UPSTREAM = "git+https://github.com/flashinfer-ai/flashinfer.git"
WHEEL = (
    "flashinfer-jit-cache @ https://github.com/flashinfer-ai/flashinfer/releases/download/"
    "v{0}/flashinfer_jit_cache-{0}%2Bcu130-cp39-abi3-manylinux_2_28_x86_64.whl"
)


def new_constraints(root, path, text, of, declared, to):
    write(root, {path: text})
    result = move_constraint(
        project(root, locked("0.6.4", of), requirements=declared), of, Wanted.parse(to)
    )
    after = edits.apply(path, text.encode(), [each.edit for each in result.edits]).decode()
    return after, [each.text for each in result.requirements]


@pytest.mark.parametrize(
    ("before", "to", "after"),
    [
        ("flashinfer_python[cu13] == 0.6.4", "v0.6.12", "flashinfer_python[cu13] == 0.6.12"),
        (
            "flashinfer-python>=0.5,<0.7; os_name=='posix'",
            "0.7.0",
            "flashinfer-python==0.7.0; os_name=='posix'",
        ),
        ("flashinfer-python", "0.6.12", "flashinfer-python==0.6.12"),
        (
            f"flashinfer-python==0.6.4\n{WHEEL.format('0.6.4')}",
            "0.6.9",
            f"flashinfer-python==0.6.9\n{WHEEL.format('0.6.9')}",
        ),
        (
            "flashinfer-python==0.6.4\nflashinfer-jit-cache==0.6.4+cu129",
            "0.6.9",
            "flashinfer-python==0.6.9\nflashinfer-jit-cache==0.6.9+cu129",
        ),
        (
            "flashinfer-python==0.6.4; os_name=='posix'",
            COMMIT,
            f"flashinfer-python @ {UPSTREAM}@{COMMIT} ; os_name=='posix'",
        ),
        (
            "flashinfer-python @ git+ssh://git@example.invalid/f@abcdef1",
            COMMIT,
            f"flashinfer-python @ git+ssh://git@example.invalid/f@{COMMIT}",
        ),
        (f"flashinfer-python @ {UPSTREAM}@main", "0.6.4", "flashinfer-python==0.6.4"),
    ],
)
def test_a_manifest(tmp_path, before, to, after):
    declared = [
        DeclaredRequirement(line, "default", Place("deps.txt"), "file")
        for line in before.split("\n")
    ]
    assert new_constraints(tmp_path, "deps.txt", before, pin(), declared, to) == (
        after,
        after.split("\n"),
    )


@pytest.mark.parametrize(
    ("build", "before", "to", "after"),
    [
        ("flashinfer_pin(\n  banned={'0.6.4': ''},\n  version='@',\n)", "0.6.4", "0.6.9", "0.6.9"),
        ("flashinfer_pin(version=V)\nV = '@'", "==0.6.4", "0.6.9", "==0.6.9"),
        ("flashinfer_pin(version='@')", "0.6.4+cu129", "0.6.9", "0.6.9+cu129"),
        ("flashinfer_pin(version='@')", "==0.6.*", "0.6.9", "0.6.9"),
        ("flashinfer_pin(version='@')", "0.6.4", COMMIT, COMMIT),
    ],
)
def test_a_pins_version(tmp_path, build, before, to, after):
    of = pin(version=Wanted.parse(before), companions=("flashinfer-jit-cache",))
    texts = generated_requirements(of, of.version).values()
    declared = [DeclaredRequirement(text, "default", of.place, "pin") for text in texts]
    text, requirements = new_constraints(
        tmp_path, "BUILD", build.replace("@", before), of, declared, to
    )
    assert text == build.replace("@", after)
    assert requirements == (
        [f"flashinfer-python @ {UPSTREAM}@{COMMIT}"]
        if to == COMMIT
        else ["flashinfer-python==0.6.9", f"flashinfer-jit-cache=={after.lstrip('=')}"]
    )


@pytest.mark.parametrize(
    ("path", "text", "written_in", "words"),
    [
        ("BUILD", "python_requirement(requirements=kernels())", "target", "it is computed"),
        ("r.txt", "flashinfer-python==0.6.4 --hash=sha256:00", "file", "beside a hash"),
        ("c.txt", "flashinfer-python==0.6.4", "constraints file", "constraints file"),
    ],
)
def test_a_constraint_that_cannot_be_edited(tmp_path, path, text, written_in, words):
    declared = [DeclaredRequirement("flashinfer-python==0.6.4", "default", Place(path), written_in)]
    with pytest.raises(PinError, match=words):
        new_constraints(tmp_path, path, text, pin(), declared, "0.6.9")


def test_a_freeze_gives_way_only_to_a_requirement_that_it_breaks():
    old = lock(
        package("dsl==1", requires=("libs==1",)),
        package("tool==1", requires=("libs<2", "unused<1; extra == 'dev'")),
        *("libs==1", "unused==1", "gone==1"),
    )
    free = lock(
        package("main==2", requires=("dsl[cu]>=2", "tool", "unused")),
        package("dsl==2", requires=('libs==2; extra == "cu"',)),
        *("libs==2", "tool==2", "unused==2"),
    )
    held = freeze.freezable(old, ["main==2"], ["main"])
    assert list(freeze.still_freezable(held, free, ["main==2"])) == ["unused"]
