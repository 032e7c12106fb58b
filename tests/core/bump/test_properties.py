"""Seeded properties of a bump. What is expected comes from plain text search."""

import random
import re

import pytest

from support.bumps import Pinned
from support.cases import CASES, content, random_version

DAMAGE = [
    *"\"'`\\\n\r\t#$(){}[]<>=:,;&|@*- ",
    *("\n\n", "<<EOF\n", '"""', "${", "==", "\xe9", "RUN ", "FROM ", "git ", "docker ", "```\n"),
    *("flashinfer", "flashinfer-python==", "0.6.1", "# pin: follow\n", "# pin: :x", "git clone "),
]
# Each of these is the package's version, in use.
USES = [
    "pip install flashinfer-python=={}",
    "install_wheel flashinfer {} cu130",
    "fetch https://mirror.example.invalid/flashinfer/{}/src.tgz",
    "FLASHINFER_VERSION={}",
    "FLASHINFER_AOT_BUILD={}",
    "flashinfer-python: {}",
    "build --with flashinfer@{}",
    "cp flashinfer-{}/lib.so /usr/lib",
]
WRAPPERS = ["{}", "sh '{}'", 'run("{}")', '{{"max": "{}"}}', "- {}", "RUN {}", 'old_step = "{}"']
NAMES = "a.sh Dockerfile a.py a.yml a.json a.toml a.mk a.cmake a.hcl a.txt a.groovy a.nix Tiltfile"


def damaged(rng, data):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice(DAMAGE).encode() + data[at + rng.choice([0, 0, 1, 9]) :]
    return data


def finished(repo, plan, files):
    """The files that no error names, with their text. A bump of these alone would exit 0."""
    named = {each.place.path for each in plan.unfixable if each.severity == "error"}
    for each in plan.unfixable:
        # A bound does not stop its file.
        if each.severity == "error" and not each.message.startswith("this requires"):
            assert (repo.root / each.place.path).read_bytes() == files[each.place.path], each
    return {path: repo.read(path) for path in files.keys() - named}


@pytest.mark.parametrize("seed", range(6))
def test_a_bump_and_its_reverse_restore_every_byte(seed, tmp_path):
    rng = random.Random(seed)
    old, new = random_version(rng), "0.6.13"
    # The cubin leaves PyPI after that, and a nightly was never there.
    old = f"0.5{old[old.index('.', 2) :].partition('.dev')[0]}"
    cases = [case for case in CASES if "verdict" not in case]
    repo = Pinned(tmp_path, old, {case["path"]: content(case, old, old) for case in cases})
    for version in new, new, old:
        repo.bump(version)
        for case in cases:
            assert (tmp_path / case["path"]).read_bytes() == content(case, version, old), case


@pytest.mark.parametrize("seed", range(10))
def test_what_remains_of_the_old_version_is_cleared_or_not_live(seed, tmp_path):
    rng = random.Random(seed)
    files = {case["path"]: damaged(rng, content(case, "0.6.1", "0.6.1")) for case in CASES}
    repo = Pinned(tmp_path, "0.6.1", files)
    plan = repo.bump("0.7.7")
    warned = {each.place.path for each in plan.unfixable}
    remaining = 0
    for path, text in finished(repo, plan, files).items():
        before = files[path].decode(errors="surrogateescape")
        assert re.fullmatch(
            r"v?0*0\.6\.1".join(map(re.escape, re.split(r"v?0\.7\.7", text))), before
        )
        if "flashinfer" not in text.lower():
            continue
        explained = repo.why(path).statements
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
            found = re.findall(r"(?<![\d.])0\.6\.1(?![\d]|\.\d|[-._]?(?:a|b|rc)\d)", line)
            reasons = [each for each in explained if each.place.line == number]
            settled = [
                each
                for each in reasons
                if each.kind in ("not live", "ignored", "bound")
                or (each.kind == "cleared" and each.rule == 2)
                or (each.kind == "foreign lock" and path in warned)
            ]
            assert len(settled) >= len(found), (path, line, reasons)
            remaining += len(found)
    assert remaining > 20


@pytest.mark.parametrize("seed", range(5))
def test_a_use_moves_or_its_file_is_named_whatever_surrounds_it(seed, tmp_path):
    rng = random.Random(seed)
    files = {}
    for number in range(300):
        uses = rng.sample(USES, rng.randint(1, 2))
        lines = [rng.choice(WRAPPERS).format(use.format("0.6.1")) for use in uses]
        files[f"{number}/{rng.choice(NAMES.split())}"] = "\n".join([*lines, ""]).encode()
    repo = Pinned(tmp_path, "0.6.1", files)
    moved = finished(repo, repo.bump("0.7.7"), files)
    assert moved and [(path, text) for path, text in moved.items() if "0.6.1" in text] == []
