"""Rules 4 and 5, and `keep`."""

import pytest

from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.bump.build_file import with_entries
from support.bumps import Pinned

FORKS = "flashinfer-python==0.2.5; python_version < '3.10'\nflashinfer-python=={}\n"
PATCHED = "ARG FLASHINFER_VERSION={}\nCOPY patches/decode-0.6.15.diff /\n"


def sets(version):
    return f"FLASHINFER_VERSION={version}\n"


def test_a_bump_moves_only_what_agreed_and_plain_pin_repairs_the_rest(tmp_path):
    repo = Pinned(tmp_path, "0.6.4", {"a.sh": sets("0.6.4"), "b.sh": sets("0.6.1")})
    [finding] = repo.bump("0.6.12").unfixable
    assert str(finding).startswith("b.sh:1: error") and "It was not at 0.6.4" in str(finding)
    assert (repo.read("a.sh"), repo.read("b.sh")) == (sets("0.6.12"), sets("0.6.1"))
    repo.sync()
    assert repo.read("b.sh") == sets("0.6.12") and repo.check() == []


def test_nothing_flattens_several_versions_of_one_name(tmp_path):
    files = {"requirements.txt": FORKS.format("0.6.4"), "a.sh": sets("0.6.4") + sets("0.9.0")}
    repo = Pinned(tmp_path, "0.6.4", files)
    for plan in repo.sync(), repo.bump("0.6.4"), repo.bump("0.6.12"), repo.sync():
        assert {each.place.path for each in plan.unfixable} == files.keys()
        assert {path: repo.read(path) for path in files} == files


def test_a_half_finished_bump_is_finished(tmp_path):
    repo = Pinned(tmp_path, "0.6.4", {"a.sh": sets("0.6.4") + sets("0.6.12")})
    assert repo.bump("0.6.12").unfixable == [] and repo.read("a.sh") == sets("0.6.12") * 2


def test_the_base_release_moves_with_its_post_release(tmp_path):
    repo = Pinned(tmp_path, "0.6.15.post1", {"Dockerfile": PATCHED.format("0.6.15.post1")})
    assert repo.check() == [] and repo.bump("0.6.15.post2").unfixable == []
    assert [each.place.line for each in repo.bump("0.6.16").unfixable] == [1, 2]
    assert repo.read("Dockerfile") == PATCHED.format("0.6.15.post2")


def test_a_constraint_does_not_move_without_the_rest_of_its_file(tmp_path):
    repo = Pinned(tmp_path, "0.6.4", {})
    (tmp_path / "BUILD").write_text(repo.read("BUILD") + 'file(source="flashinfer-0.6.4.diff")\n')
    with pytest.raises(PinError, match=r"cannot move whole:\nBUILD:2"):
        repo.bump("0.6.12")


def test_keep_records_what_differs_and_the_rest_still_moves(tmp_path):
    files = {"requirements.txt": FORKS.format("0.6.4"), "old/a.sh": "FLASHINFER_REF=v0.3.1\n"}
    repo = Pinned(tmp_path, "0.6.4", files)
    assert repo.keep("requirements.txt", "old").findings == []
    assert 'keep={"requirements.txt": ["0.2.5"], "old": ["0.3.1"]})' in repo.read("BUILD")
    assert repo.keep("old").changes == [] and repo.check() == []
    assert repo.bump("0.6.12").unfixable == []
    assert repo.read("requirements.txt") == FORKS.format("0.6.12")
    (tmp_path / "old/a.sh").write_text(sets("0.3.0"))
    unused, other = repo.check()
    assert "BUILD:1: warning" in unused and "0.3.1 for old" in unused
    assert other.startswith("old/a.sh:1: error")


def test_keep_takes_one_version_of_several(tmp_path):
    repo = Pinned(tmp_path, "0.6.4", {"requirements.txt": FORKS.format("0.6.1")})
    assert "`pants pin --keep=requirements.txt@0.2.5`" in repo.check()[0]
    repo.keep("requirements.txt@0.2.5")
    repo.sync()
    assert repo.read("requirements.txt") == FORKS.format("0.6.4")


@pytest.mark.parametrize(
    ("glob", "words"), [("b.sh", "matches no file"), ("a.sh@0.1.0", "states 0.1.0"), ("", "glob")]
)
def test_a_keep_that_would_match_nothing_is_refused(tmp_path, glob, words):
    with pytest.raises(PinError, match=words):
        Pinned(tmp_path, "0.6.4", {"a.sh": sets("0.6.1")}).keep(glob)


def test_a_bump_onto_a_kept_version_asks_for_a_marker(tmp_path):
    text = sets("0.6.12") + "pip install flashinfer-python=={}\n"
    repo = Pinned(tmp_path, "0.6.4", {"a.sh": text.format("0.6.4")}, ', keep={"*.sh": ["0.6.12"]}')
    for plan in repo.bump("0.6.12"), repo.sync():
        [finding] = plan.unfixable
        assert finding.place.line == 2 and "`pin: follow`" in finding.message
    (tmp_path / "a.sh").write_text(text.format("0.6.4  # pin: follow"))
    repo.sync()
    assert repo.bump("0.6.13").unfixable == []
    assert repo.read("a.sh") == text.format("0.6.13  # pin: follow")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("flashinfer_pin()", 'flashinfer_pin(keep={"é": ["1.0"]})'),
        ('package_pin(name="a",)', 'package_pin(name="a", keep={"é": ["1.0"]})'),
        (
            'flashinfer_pin(\r\n    name=("a")  # why, )\r\n)',
            'flashinfer_pin(\r\n    name=("a"),  # why, )\r\n'
            '    keep={\r\n        "é": ["1.0"],\r\n    },\r\n)',
        ),
        ("flashinfer_pin(keep={'é': ['2.0']})", "flashinfer_pin(keep={'é': ['2.0', \"1.0\"]})"),
        (
            "flashinfer_pin(\n  keep={\n    'b': [],  # old\n  })",
            'flashinfer_pin(\n  keep={\n    \'b\': [],  # old\n      "é": ["1.0"],\n  })',
        ),
    ],
)
def test_a_build_file_keeps_its_layout(before, after):
    assert with_entries(before.encode(), Place("BUILD"), "keep", {"é": ["1.0"]}).decode() == after


@pytest.mark.parametrize("build", ["flashinfer_pin(keep=KEPT)", "flashinfer_pin(**X)", "macro()"])
def test_a_computed_keep_is_left_to_a_person(build):
    with pytest.raises(PinError, match=r'Add "a": \["1.0"\] by hand'):
        with_entries(build.encode(), Place("BUILD"), "keep", {"a": ["1.0"]})


@pytest.mark.parametrize(
    ("text", "is_commit"),
    [("1234b12", True), ("1234567", True), ("20231228", False), ("==1234b12", False)],
)
def test_seven_hex_digits_are_a_commit(text, is_commit):
    assert bool(Wanted.parse(text).ref) == is_commit


INDEX = "https://flashinfer.ai/whl"


@pytest.mark.parametrize(
    ("path", "text", "moves"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["flashinfer-cubin==@"]', False),
        ("requirements.txt", f"--extra-index-url {INDEX}\nflashinfer-cubin==@", True),
        ("requirements.txt", f"# see {INDEX}\nflashinfer-cubin==@", False),
        ("requirements.txt", "flashinfer-cubin==@  # pin: follow", True),
        ("requirements.txt", "flashinfer-python==@", True),
        ("a.sh", f"pip install flashinfer-cubin==@ \\\n  -i {INDEX}/", True),
        ("a.sh", "pip install flashinfer-cubin==@ --index-url $MIRROR", True),
        ("a.sh", f"pip install flashinfer-cubin==@ --extra-index-url {INDEX}/cu130", False),
        ("a.sh", f"pip install x -i {INDEX} && pip install flashinfer-cubin==@", False),
        (
            "Dockerfile",
            "ARG FLASHINFER_VERSION=@\nRUN pip install flashinfer-cubin==$FLASHINFER_VERSION",
            False,
        ),
        (
            "Dockerfile",
            f"ENV PIP_EXTRA_INDEX_URL={INDEX}\nRUN pip install flashinfer-cubin==@",
            True,
        ),
    ],
)
def test_a_site_that_cannot_reach_the_new_versions_index_is_held(tmp_path, path, text, moves):
    repo = Pinned(tmp_path, "0.6.13", {path: text.replace("@", "0.6.13")})
    findings = repo.bump("0.6.14").unfixable
    assert repo.read(path) == text.replace("@", "0.6.14" if moves else "0.6.13")
    assert [INDEX in each.message for each in findings] == ([] if moves else [True])
