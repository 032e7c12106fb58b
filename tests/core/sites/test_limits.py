"""Hostile input ends in an answer or a refusal. `benchmarks/hostile.py` measures how soon."""

import pytest

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.globs import matches
from pants_flashinfer.core.sites import patterns
from pants_flashinfer.core.sites.statement import Kind
from support.projects import scanned

pytestmark = pytest.mark.timeout(30)

SITE = "FLASHINFER_VERSION=0.6.1"
DEEP = 50_000
ENDS = [f"E{n}" for n in reversed(range(20))]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '{"@": ' + "[" * DEEP + "]" * DEEP + "}"),
        ("a.yaml", "@: " + "[" * DEEP),
        ("a.toml", '"@" = ' + "[" * DEEP + "]" * DEEP),
        ("a.hcl", "@ " + "{" * DEEP),
        ("a.py", '"@" + ' + "(" * DEEP + ")" * DEEP),
        ("a.py", '"@"' + "+x" * DEEP),
        ("a.sh", "\n".join([*(f"sh <<E{n}" for n in range(20)), SITE, *ENDS])),
        ("a.sh", "@ " + '"$(' * DEEP),
    ],
    ids=["json", "yaml", "toml", "hcl", "brackets", "sum", "heredocs", "substitutions"],
)
def test_a_version_in_a_file_that_nests_too_deeply_is_unclear(path, text):
    site = scanned(path, text.replace("@", SITE)).sites[0]
    assert site.kind is Kind.UNCLEAR and "nest" in str(site.reason)


def test_a_site_at_the_end_of_a_5_mb_line():
    [site] = scanned("a.sh", f"A={'x' * 5_000_000} {SITE}").sites
    assert site.start == 5_000_003 + len("FLASHINFER_VERSION=")


def test_yaml_aliases_are_not_expanded():
    laughs = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(60))
    assert len(scanned("a.yaml", f"a0: &a0 [{SITE}]\n{laughs}").sites) == 1


def test_a_follow_pattern_is_only_text():
    assert patterns.matches("a" * 5000 + "! 0.6.1", "(a+)+$ {version}") == []
    assert len(patterns.matches("(a+)+$ 0.6.1", "(a+)+$ {version}")) == 1


@pytest.mark.parametrize(
    "pattern", ["x", "{version}", "a{version}{version}", "x" * 501 + "{version}"]
)
def test_a_follow_pattern_past_the_limits(pattern):
    with pytest.raises(PinError, match="needs"):
        patterns.compile_pattern(pattern)


def test_a_glob_does_not_backtrack():
    assert not matches("**/" * 40 + "b", "", "a/" * 60 + "c")
