"""Every case gives the right bytes, for each kind of version pair."""

import pytest

from pants_flashinfer.core.sites.statement import Kind
from support.cases import CASES, bumped, content
from support.projects import locked, scanned

PAIRS = [
    ("0.6.1", "0.6.12"),
    ("0.6.12rc2", "0.6.12"),
    ("0.6.7", "0.6.7.post2"),
    ("0.6.15", "0.6.14"),
]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["path"])


@each_case
@pytest.mark.parametrize(("old", "new"), PAIRS)
def test_bump(case, old, new):
    after = bumped(case["path"], content(case, old, old), locked(new))
    assert after.decode() == content(case, new, old).decode()


@each_case
def test_only_held_cases_are_held(case):
    found = scanned(case["path"], content(case, "0.6.1", "0.6.1"))
    kinds = {site.kind for site in found.sites}
    assert (kinds == {Kind.HELD}) if case.get("verdict") == "held" else (Kind.HELD not in kinds)
    assert Kind.UNPINNED not in kinds
    assert bool(found.problems) == (case["path"] == "held/chart.yaml")


SAVED = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "mixed": lambda data: data.replace(b"\n", b"\r\n", data.count(b"\n") // 2),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "no final newline": lambda data: data.rstrip(b"\n"),
    "latin-1": lambda data: data.replace(b"audiokit", b"audi\xf6kit"),
    "trailing blank lines": lambda data: data + b"\n\n",
}


@each_case
@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(case, way):
    case, save = {**case, "newline": "\n", "bom": False}, SAVED[way]
    after = bumped(case["path"], save(content(case, "0.6.1", "0.6.1")), locked("0.6.12"))
    assert after == save(content(case, "0.6.12", "0.6.1"))
