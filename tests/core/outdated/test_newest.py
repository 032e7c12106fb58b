"""The search for the newest release that passes, with the real uv and indexes on this machine."""

import os
import random
import re
from dataclasses import replace

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.bump.conflicts import Resolvers
from pants_flashinfer.core.model.cuda import parse_cuda
from pants_flashinfer.core.model.project import Image
from pants_flashinfer.core.outdated.newest import outlooks
from pants_flashinfer.core.resolving.trial import Sources, Trial
from pants_flashinfer.core.resolving.uv import Uv
from support.bumps import Pinned
from support.indexes import publish, served
from support.projects import write

PACKAGE = "flashinfer-python"


@pytest.fixture
def index(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "repo"


def releases(index, *versions, requires=()):
    for version in versions:
        publish(index, PACKAGE, version, requires)


def annotate(index, attribute):
    """`attribute` gives, for each version, more of its link on the index's page."""
    page = index / PACKAGE / "index.html"
    links = re.sub(
        r'<a( href="\w+-([^-]+)-)', lambda m: f"<a {attribute(m[2])}{m[1]}", page.read_text()
    )
    page.write_text(links)


def search(project, *indexes, **sources):
    urls = tuple(each if isinstance(each, str) else each.as_uri() for each in indexes)
    resolvers = Resolvers(Uv(os.environ), {"default": Sources(urls, **sources)})
    [outlook] = outlooks(project, [project.pins], {}, resolvers)
    blocked = [
        (str(each.above), str(each.newest), obstacle.cause, obstacle.place and str(obstacle.place))
        for each in outlook.blocked
        for obstacle in each.obstacles
    ]
    return outlook.passing and str(outlook.passing), blocked


def test_pre_releases_and_yanked_releases_are_skipped(root, index):
    releases(index, "1.0.0", "1.1.0", "1.2.0", "1.3.0rc1")
    annotate(index, lambda version: 'data-yanked="bad"' * (version == "1.2.0"))
    assert search(Pinned(root, "1.0.0", {}).project, index) == ("1.1.0", [])


def test_it_never_goes_down(root, index):
    releases(index, "1.0.0", "1.1.0rc1")
    assert search(Pinned(root, "1.1.0rc1", {}).project, index) == (None, [])


def test_the_cool_down_is_a_cause(root, index):
    releases(index, "1.0.0", "1.1.0", "1.2.0")
    annotate(index, lambda version: f'data-upload-time="202{version[2]}-06-01T00:00:00Z"')
    found = search(Pinned(root, "1.0.0", {}).project, index, uploaded_before="2022-01-01")
    assert found == ("1.1.0", [("1.1.0", "1.2.0", "cooldown", None)])


def test_a_bound_blocks_unless_it_is_kept(root, index):
    releases(index, "1.0.0", "1.1.0", "2.0.0", "2.1.0")
    files = {"ci/install.sh": '\npip install "flashinfer-python<2"\n'}
    found = search(Pinned(root, "1.0.0", files).project, index)
    assert found == ("1.1.0", [("1.1.0", "2.1.0", "bound", "ci/install.sh:2")])
    kept = Pinned(root, "1.0.0", files, ', keep={"ci/install.sh": ["<2"]}')
    assert search(kept.project, index) == ("2.1.0", [])


def test_a_release_that_raises_a_gpus_floor_is_passed_over(root, index):
    releases(index, "0.6.4", "0.6.6", "0.6.7", "0.6.12", "0.7.0")
    image = Image(
        "//:i", Place("d/BUILD"), ("//:flashinfer",), cuda=parse_cuda("12.8.1"), gpus=("sm_120",)
    )
    project = replace(Pinned(root, "0.6.4", {}).project, images=(image,))
    assert search(project, index) == ("0.6.6", [("0.6.6", "0.7.0", "gpu", "d/BUILD:1")])


def test_a_release_that_does_not_resolve_or_is_banned_in_a_pair(root, index):
    releases(index, "1.0.0", "1.1.0")
    releases(index, "1.2.0", requires=["ffi"])
    releases(index, "1.3.0", "1.4.0", requires=["missing"])
    publish(index, "ffi", "2.0")
    project = Pinned(root, "1.0.0", {}, ', banned={">=1.1 with ffi>=2": "crashes"}').project
    assert search(project, index) == (
        "1.1.0",
        [("1.2.0", "1.4.0", "resolve", None), ("1.1.0", "1.2.0", "ban", "BUILD:1")],
    )


def test_an_index_that_does_not_answer_is_never_up_to_date(root, index, tmp_path):
    releases(index, "1.0.0")
    releases(tmp_path / "private", "2.0.0")
    (tmp_path / "empty").mkdir()
    project = Pinned(root, "1.0.0", {}).project
    with served(tmp_path) as url:
        private = url.replace("//", "//me:{}@") + "/private"
        assert search(project, index, private.format("hunter2")) == ("2.0.0", [])
        with pytest.raises(PinError, match="401") as refusal:
            search(project, index, private.format("wrong-secret"))
        assert "wrong-secret" not in str(refusal.value)
        with pytest.raises(PinError, match="no release"):
            search(project, f"{url}/empty")
    resolvers = Resolvers(
        Uv({**os.environ, "UV_HTTP_RETRIES": "0"}), {"default": Sources((index.as_uri(), url))}
    )
    with pytest.raises(PinError, match="cannot be reached"):
        outlooks(project, [project.pins], {}, resolvers)


def test_a_projects_own_sources_say_where_a_package_is(root, index, tmp_path):
    releases(index, "1.0.0")
    publish(tmp_path / "own", "flashinfer-cubin", "1.1.0")
    manifest = f"""\
[tool.uv.sources]
flashinfer_cubin = {{ index = "own" }}
[[tool.uv.index]]
url = "{index.as_uri()}"
default = true
[[tool.uv.index]]
name = "own"
url = "{(tmp_path / "own").as_uri()}"
explicit = true
"""
    write(root, {"pyproject.toml": manifest})
    plain = {name: value for name, value in os.environ.items() if "INDEX" not in name}
    trial = Trial(Uv(plain), str(root), Sources(manifest="pyproject.toml"))
    assert [str(trial.newest(name)) for name in (PACKAGE, "flashinfer-cubin")] == ["1.0.0", "1.1.0"]


@pytest.mark.parametrize("seed", range(6))
def test_skipping_finds_what_trying_every_release_would(root, index, seed):
    chance = random.Random(seed)
    versions = [f"1.{minor}.{rest}" for minor in range(5) for rest in ("0", "0.post1", "1", "2")]
    releases(index, *versions)
    forms = ">1.{}.0", ">=1.{}.1", "==1.{}.*", "~=1.{}.1", ">=1.2,!=1.{}.1"
    bans = {chance.choice(forms).format(chance.randrange(1, 5)): "no" for _ in range(3)}
    allowed = [v for v in versions[1:] if not any(Version(v) in SpecifierSet(b) for b in bans)]
    passing, _ = search(Pinned(root, "1.0.0", {}, f", banned={bans}").project, index)
    assert passing == allowed[-1]


def test_more_releases_take_no_more_questions(root, index, monkeypatch):
    manifest = '[project]\nname = "a"\ndependencies = ["flashinfer-python==1.0.0", "dsl==1.0"]\n'
    project = Pinned(root, "1.0.0", {"pyproject.toml": manifest}, ', banned={">=3": "no"}').project
    releases(index, "1.0.0", "1.1.0")
    for version in "1.0", "2.0":
        publish(index, "dsl", version)
    questions, run = [], Uv.run
    monkeypatch.setattr(Uv, "run", lambda *a, **k: questions.append(a) or run(*a, **k))
    counts = []
    for size in 3, 30:
        releases(
            index, *(f"{major}.{n}.0" for major in (2, 3) for n in range(size)), requires=["dsl>=2"]
        )
        questions.clear()
        assert search(project, index)[0] == "1.1.0"
        counts.append(len(questions))
    assert counts[0] == counts[1]


def test_a_companion_that_only_a_site_installs_is_waited_for_where_the_index_has_it(root, index):
    releases(index, "1.0.0", "1.1.0", "1.2.0")
    script = "V=1.0.0\npip install flashinfer-python==$V flashinfer-cubin==$V\n"
    project = Pinned(root, "1.0.0", {"install.sh": script}).project
    assert search(project, index) == ("1.2.0", [])
    for version in "1.0.0", "1.1.0":
        publish(index, "flashinfer-cubin", version)
    assert search(project, index) == ("1.1.0", [("1.1.0", "1.2.0", "companion", None)])


@pytest.mark.parametrize("needs", [[], ["never-seen"]])
def test_a_warm_cache_spares_the_index_and_never_keeps_a_conflict_alive(
    root, tmp_path, monkeypatch, needs
):
    index, asked = tmp_path / "public", []
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))
    releases(index, "1.0.0", "1.1.0")
    releases(index, "1.2.0", requires=["dsl>=2"])
    for name, version in ("dsl", "1.0"), ("dsl", "2.0"), ("unrelated", "1"), ("never-seen", "1"):
        publish(index, name, version)
    publish(index, "kernels", "1.0", ["dsl<2"])
    manifest = '[project]\ndependencies = ["flashinfer-python==1.0.0", "kernels", "unrelated"]\n'
    project = Pinned(root, "1.0.0", {"pyproject.toml": manifest}).project
    with served(tmp_path, asked=asked) as url:
        assert search(project, f"{url}/public")[0] == "1.1.0"
        assert "/public/unrelated/" in asked
        asked.clear()
        assert search(project, f"{url}/public")[0] == "1.1.0"
        assert "/public/unrelated/" not in asked
        publish(index, "kernels", "2.0", ["dsl", *needs])
        assert search(project, f"{url}/public") == ("1.2.0", [])
