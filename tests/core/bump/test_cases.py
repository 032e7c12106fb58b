"""Every case gets its verdict from the real planner, for each kind of version pair."""

import pytest

from support.bumps import Pinned
from support.cases import CASES, assert_verdict, content

PAIRS = [
    ("0.5.3", "0.6.4"),
    ("0.6.1", "0.6.12"),
    ("0.6.12rc2", "0.6.12"),
    ("0.6.7", "0.6.7.post2"),
    ("0.6.15", "0.6.14"),
]
SAVED = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "mixed": lambda data: data.replace(b"\n", b"\r\n", data.count(b"\n") // 2),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "no final newline": lambda data: data.rstrip(b"\n"),
    "latin-1": lambda data: data.replace(b"audiokit", b"audi\xf6kit"),
    "trailing blank lines": lambda data: data + b"\n\n",
}
RUNS = [(*pair, "as written") for pair in PAIRS] + [(*PAIRS[1], way) for way in SAVED]


@pytest.fixture(scope="module", params=RUNS, ids=" ".join)
def bumped(request, tmp_path_factory):
    """One bump of a repository that has every case in it."""
    old, new, way = request.param

    def saved(case, site):
        if way not in SAVED:
            return content(case, site, old)
        return SAVED[way](content({**case, "newline": "\n", "bom": False}, site, old))

    repo = Pinned(tmp_path_factory.mktemp("cases"), old, {c["path"]: saved(c, old) for c in CASES})
    return repo, repo.bump(new), lambda case: (saved(case, old), saved(case, new))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["path"])
def test_verdict(bumped, case):
    repo, plan, contents = bumped
    findings = [
        (each.severity, str(each))
        for each in plan.unfixable
        # A downgrade rightly fails a minimum at the old version.
        if each.place.path == case["path"] and not each.message.startswith("this requires")
    ]
    assert_verdict(case, *contents(case), (repo.root / case["path"]).read_bytes(), findings)
