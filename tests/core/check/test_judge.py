"""Who owns a site, and what `check` and `pin` make of it."""

import pytest

from pants_flashinfer.core.base.findings import Finding, PinError, Place, errors, redact
from pants_flashinfer.core.bump.plan import plan_sync
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import DeclaredRequirement
from pants_flashinfer.core.report.sites import what_was_checked
from pants_flashinfer.core.sites.constraints import located
from support.bumps import Pinned
from support.projects import COMMIT, check, locked, messages, pin, project, sync, tree, write

OLD = "FLASHINFER_VERSION=0.6.1\n"
CLONE = "git clone https://github.com/flashinfer-ai/flashinfer && cd flashinfer && git checkout "


def test_a_finding_has_place_found_wanted_and_command(tmp_path):
    write(tmp_path, {"ci/é b.sh": f"set -e\n{OLD}"})
    assert messages(project(tmp_path, "0.6.12")) == [
        "ci/é b.sh:2: error: flashinfer-python is 0.6.1 here, but the lock has 0.6.12. "
        "To move it, run `pants pin`. To keep it, run `pants pin --keep='ci/é b.sh'`."
    ]


def test_annotations_are_escaped():
    finding = Finding(Place("a,b:c.sh", 3), "warning", "50%\n::error::x")
    assert finding.annotation() == "::warning file=a%2Cb%3Ac.sh,line=3::50%25%0A::error::x"


@pytest.mark.parametrize(
    ("path", "text", "severity"),
    [
        ("requirements.txt", "flashinfer-python>=0.6.5", "error"),
        ("requirements.txt", "flashinfer-python==0.6.*", None),
        ("requirements.txt", "flashinfer-python", None),
        ("pyproject.toml", '[tool.poetry.dependencies]\nflashinfer-python = "^0.5"', "error"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nflashinfer-python = "^0.6.1"', None),
        ("a.py", 'assert_pkg_version("flashinfer_python", "0.6.10", "Upgrade")', "error"),
        ("a.py", 'if not at_least("flashinfer", "0.7.0"):\n    raise Error', "error"),
        ("a.py", 'if at_least("flashinfer", "0.7.0"):\n    fused()', None),
        ("Dockerfile", "RUN pip install -U flashinfer-python", "warning"),
        (".gitlab-ci.yml", "job:\n  script:\n    - uv pip install flashinfer-cubin", "warning"),
        ("ci.sh", 'pip install "flashinfer-python==$V" ./flashinfer flashinfer/x.whl', None),
        ("ci.sh", "$PIP_UNINSTALL_CMD flashinfer-python", None),
        ("README.md", "```\npip install flashinfer-python\n```", None),
        ("uv.lock", '[[package]]\nname = "flashinfer-cubin"\nversion = "0.6.1"', "warning"),
        ("Pipfile.lock", '{"flashinfer-python": {"hashes": [], "version": "==0.6.1"}}', "warning"),
        ("a.sh", f"<<<<<<< ours\n{OLD}=======\n>>>>>>> theirs\n", "error"),
        ("a.yaml", "{{ range .Values.flashinfer }}\n- a: [\n", None),
        ("a.json", '{"FLASHINFER_VERSION": "0.6.1",\n', "error"),
        ("a.py", 'FLASHINFER_VERSION = "0.6.1"\ndef (', "error"),
        ("requirements.txt", "flashinfer-python==0.6.4".encode("utf-16"), "error"),
        ("a.c", "x = 1 // pin: follow", "error"),
        ("a.c", "f(0.6.1, 2.9.1) // pin: follow", "error"),
        ("a.sh", "FLASHINFER_VERSION=0.6.4  # pin: //:typo", "error"),
        ("a.sh", CLONE + COMMIT, "warning"),
        ("a.cmake", f"set(FLASHINFER_COMMIT {COMMIT})", None),
    ],
)
def test_what_pin_leaves(tmp_path, path, text, severity):
    write(tmp_path, {path: text})
    of = project(tmp_path, "0.6.4")
    assert min((finding.severity for finding in check(of).findings), default=None) == severity
    assert sync(of).changes == []


def test_newer_syntax_elsewhere_in_a_file_does_not_hide_a_site(tmp_path):
    code = 'FLASHINFER_VERSION = "0.6.1"\n' + "#\n" * 300 + "\ndef f():\n    from the future\n"
    repo = Pinned(tmp_path, "0.6.1", {"a.py": code})
    repo.bump("0.6.4")
    assert repo.read("a.py") == code.replace("0.6.1", "0.6.4")


def test_follow_matches_across_white_space_and_never_inside_a_number(tmp_path):
    text = 'need(\r\n\t"é",\r\n\t"{}", 0.5.1)\nneed("é", "0.5.1x")'
    write(tmp_path, {"srv/a.rs": text.format("0.6.1")})
    follow = (("**/*.rs", '"é", "{version}",'), ("srv", "absent {version}"))
    plan = sync(project(tmp_path, locked("0.6.12", pin(follow=follow))))
    assert tree(tmp_path) == {"srv/a.rs": text.format("0.6.12").encode()}
    [finding] = plan.unfixable
    assert "'absent {version}' matches nothing in srv" in finding.message


def test_a_file_belongs_to_the_nearest_pin_else_the_default_resolves(tmp_path):
    write(
        tmp_path, {"x.sh": OLD, "a/x.sh": OLD, "a/b/x.sh": OLD, "ab/x.sh": OLD, "a/old/x.sh": OLD}
    )
    pins = (
        locked("0.6.2", pin("3rdparty:main")),
        locked("0.6.3", pin("a:p", in_default_resolve=False, exclude=("old",))),
        locked("0.6.4", pin("a/b:p", in_default_resolve=False)),
    )
    sync(project(tmp_path, *pins))
    versions = {path: data.decode().strip()[-5:] for path, data in tree(tmp_path).items()}
    assert versions == {
        "x.sh": "0.6.2",
        "ab/x.sh": "0.6.2",
        "a/x.sh": "0.6.3",
        "a/b/x.sh": "0.6.4",
        "a/old/x.sh": "0.6.1",
    }


def test_pins_that_share_a_file_need_a_marker(tmp_path):
    write(tmp_path, {"x.sh": f"{OLD}# pin: //:new\n{OLD}"})
    of = project(tmp_path, locked("0.6.2", pin("//:old")), locked("0.6.4", pin("//:new")))
    [finding] = sync(of).unfixable
    assert "x.sh:1: error" in str(finding) and "//:old (0.6.2) and //:new (0.6.4)" in str(finding)
    assert tree(tmp_path)["x.sh"].decode() == f"{OLD}# pin: //:new\nFLASHINFER_VERSION=0.6.4\n"


def test_a_short_name_takes_no_prefix_and_a_marker_finds_its_package(tmp_path):
    text = "TORCH_VERSION={0}\nPYTORCH_VER={0}\nOPEN_CLIP_VERSION=2.8.0\n"
    text += "need torch \\\n  {0}  # pin: follow\npip install torch=={0}+cu130 torchaudio==2.8.0\n"
    write(tmp_path, {"x.sh": text.format("2.8.0"), "y.sh": "OPEN_CLIP_TORCH_VERSION=2.8.0"})
    torch = pin("//:torch", family=Family.of_package("torch", aliases=["pytorch"]))
    [question] = sync(project(tmp_path, "0.6.4", locked("2.9.1", torch))).unfixable
    assert question.place.path == "y.sh" and "unclear" in question.message
    assert tree(tmp_path)["x.sh"].decode() == text.format("2.9.1")


def test_a_constraint_is_no_site_and_another_resolves_requirement_is_held(tmp_path):
    write(tmp_path, {"requirements.txt": "flashinfer-python==0.6.1\n"})

    def declared_for(resolve):
        declared = DeclaredRequirement(
            "flashinfer-python==0.6.1", resolve, Place("requirements.txt"), "file"
        )
        declared = located(declared, pin().family, (tmp_path / "requirements.txt").read_bytes())
        return project(tmp_path, "0.6.4", requirements=(declared,))

    assert check(declared_for("default")).sites == []
    assert "feeds the resolve `other`" in sync(declared_for("other")).unfixable[0].message


def test_a_newer_site_stops_every_write(tmp_path):
    write(tmp_path, {"a.sh": OLD, "b.sh": "FLASHINFER_REF=v0.6.12\n"})
    with pytest.raises(PinError, match=r"b\.sh:1.*--to=0\.6\.12.*--to=0\.6\.4"):
        sync(project(tmp_path, "0.6.4"))


def test_a_newer_site_that_two_pins_share_stops_either(tmp_path):
    write(tmp_path, {"a.sh": "FLASHINFER_VERSION=0.6.12\n"})
    of = project(tmp_path, locked("0.6.4", pin("//:a")), locked("0.6.4", pin("//:b")))
    with pytest.raises(PinError, match="--to="):
        plan_sync(of, {"//:b"})


def test_a_wide_follow_glob_does_not_silence_an_unparsed_file(tmp_path):
    write(tmp_path, {"a.yaml": "flashinfer: [0.6.1", "b.c": "v 0.6.4"})
    [message] = messages(project(tmp_path, locked("0.6.4", pin(follow=(("**", "v {version}"),)))))
    assert "a.yaml:" in message and "not valid YAML" in message


def test_a_nightly_has_its_own_tag(tmp_path):
    url = "https://github.com/flashinfer-ai/flashinfer/releases/download/{}/flashinfer_cubin-{}-py3-none-any.whl"
    release = url.format("v0.6.4", "0.6.4").encode()
    nightly = url.format("nightly-v0.6.16-20260730", "0.6.16.dev20260730").encode()
    repo = Pinned(tmp_path, "0.6.4", {"requirements.txt": release})
    for version, text in ("0.6.16.dev20260730", nightly), ("0.6.4", release):
        repo.bump(version)
        assert repo.read("requirements.txt").encode() == text


def test_under_a_commit_refs_follow_and_no_release_is_invented(tmp_path):
    releases = "pip install flashinfer-cubin==0.6.4\n"
    releases += "git clone -b v0.6.4 https://github.com/flashinfer-ai/flashinfer.git other\n"
    refs = CLONE + "{0}\nFLASHINFER_REF={0}\n"
    repo = Pinned(tmp_path, "0.6.4", {"a.sh": refs.format("v0.6.4"), "b.sh": releases})
    plan = repo.bump(COMMIT)
    assert (repo.read("a.sh"), repo.read("b.sh")) == (refs.format(COMMIT), releases)
    assert [str(each.place) for each in errors(plan.unfixable)] == ["b.sh:1", "b.sh:2"]
    assert repo.bump("0.6.4").unfixable == []
    assert repo.read("a.sh") == refs.format("v0.6.4")


def test_success_claims_only_what_was_checked(tmp_path):
    write(tmp_path, {"a.sh": OLD, "Dockerfile": "RUN pip install flashinfer-python"})
    of = project(tmp_path, "0.6.1")
    assert what_was_checked(of, check(of).sites, {"//:flashinfer"}) == [
        "//:flashinfer locks flashinfer-python 0.6.1. In agreement: 1 site."
    ]


def test_a_compiled_files_advice_is_the_command_in_its_header(tmp_path):
    command = "uv pip compile gpu.in --index-url https://me:{}@example.invalid -o gpu.out"
    header = "# This file was autogenerated by uv via the following command:\n#    "
    write(tmp_path, {"gpu.out": f"{header}{command.format('hunter2')}\nflashinfer-python==0.6.1\n"})
    [message] = messages(project(tmp_path, "0.6.4"))
    assert "warning" in message and f"`{command.replace('me:{}', '****')}`" in message


def test_an_image_that_shares_the_name_counts_its_own_releases(tmp_path):
    files = {"a/Dockerfile": "FROM example.invalid/pytorch:23.10-py3\nARG TORCH_VERSION=2.8.0\n"}
    write(tmp_path, {**files, "b/Dockerfile": "FROM pytorch/pytorch:2.8.0-cuda12.8\n"})
    torch = pin("//:torch", family=Family.of_package("torch", aliases=["pytorch"]))
    plan = sync(project(tmp_path, locked("2.9.1", torch)))
    assert [str(each.place) for each in plan.sites] == ["a/Dockerfile:2"]
    assert [str(each.place) for each in plan.unfixable] == ["b/Dockerfile:1"]


def test_a_foreign_lock_is_never_edited_or_an_error_with_several_pins(tmp_path):
    entry = '[[package]]\nname = "flashinfer-python"\nversion = "0.6.1"\n'
    write(tmp_path, {"poetry.lock": entry})
    follower = pin("//:a", follow=(("poetry.lock", 'version = "{version}"'),))
    plan = sync(project(tmp_path, locked("0.6.2", follower), locked("0.6.4", pin("//:b"))))
    assert plan.changes == [] and [each.severity for each in plan.unfixable] == ["warning"]


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("at https://h/x?private_token=a&b=c d", "at https://h/x?private_token=****&b=**** d"),
        ("`https://me:pw@h/x?secret`", "`https://****@h/x?****`"),
    ],
)
def test_every_value_of_a_query_is_redacted(text, redacted):
    assert redact(text) == redacted
