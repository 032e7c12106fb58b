"""Hostile input ends in an answer or a refusal. `benchmarks/hostile.py` measures how soon."""

import pytest

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.globs import matches
from pants_flashinfer.core.sites.overrides import compile_pattern, followed
from support.projects import scanned

SITE = "FLASHINFER_VERSION=0.6.1"
DEEP = 50_000
ENDS = [f"E{n}" for n in reversed(range(20))]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '{"flashinfer": ' + "[" * DEEP + "]" * DEEP + "}"),
        ("a.yaml", "flashinfer: " + "[" * DEEP),
        ("a.toml", "flashinfer = " + "[" * DEEP + "]" * DEEP),
        ("a.hcl", "flashinfer " + "{" * DEEP),
        ("a.py", 'flashinfer = "0.6.1" + ' + "(" * DEEP + ")" * DEEP),
        ("a.py", 'flashinfer = "0.6.1"' + "+x" * DEEP),
        ("a.sh", "\n".join([*(f"sh <<E{n}" for n in range(20)), SITE, *ENDS])),
    ],
    ids=["json", "yaml", "toml", "hcl", "brackets", "sum", "heredocs"],
)
def test_deep_nesting_is_reported(path, text):
    [(_, finding)] = scanned(path, text).problems
    assert "may be missed" in finding.message


def test_a_site_at_the_end_of_a_5_mb_line():
    [site] = scanned("a.sh", f"A={'x' * 5_000_000} {SITE}").sites
    assert site.start == 5_000_003 + len("FLASHINFER_VERSION=")


def test_yaml_aliases_are_not_expanded():
    laughs = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(60))
    assert len(scanned("a.yaml", f"a0: &a0 [{SITE}]\n{laughs}").sites) == 1


def test_a_follow_pattern_is_only_text():
    assert followed("a" * 5000 + "! 0.6.1", "(a+)+$ {version}") == []
    assert len(followed("(a+)+$ 0.6.1", "(a+)+$ {version}")) == 1


@pytest.mark.parametrize(
    "pattern", ["x", "{version}", "a{version}{version}", "x" * 501 + "{version}"]
)
def test_a_follow_pattern_past_the_limits(pattern):
    with pytest.raises(PinError, match="needs"):
        compile_pattern(pattern)


def test_a_glob_does_not_backtrack():
    assert not matches("**/" * 40 + "b", "", "a/" * 60 + "c")
