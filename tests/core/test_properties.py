"""Seeded property tests and fuzzing of the scanners."""

import random
import re

import pytest
from packaging.version import Version

from pants_flashinfer.core.generate import runtime
from pants_flashinfer.core.sites.statement import Kind
from support.cases import CASES, bumped, content
from support.projects import locked, scanned

FRAGMENTS = [
    *"\"'`\\\n\r\t#$(){}[]<>=:,;&|@*-",
    *[
        "\n\n",
        "<<EOF\n",
        '"""',
        "${",
        "==",
        "\xe9",
        " ",
        "RUN ",
        "FROM ",
        "git ",
        "docker ",
        "```\n",
    ],
    *["flashinfer", "flashinfer-python==", "0.6.1", "# pin: follow\n", "# pin: :x", "git clone "],
]


def random_version(rng):
    release = f"{rng.choice([0, 1, 10])}.{rng.choice([1, 6, 12])}.{rng.choice([0, 1, 2, 10, 12])}"
    return release + rng.choice(["", "", "rc1", "rc10", "a2", ".post1", ".dev3", "rc2.post1.dev4"])


def mutated(rng, data):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice(FRAGMENTS).encode() + data[at + rng.choice([0, 0, 1, 9]) :]
    return data


@pytest.mark.parametrize("seed", range(8))
def test_a_bump_and_its_reverse_restore_every_byte(seed):
    rng = random.Random(seed)
    for case in CASES:
        old, new = random_version(rng), random_version(rng)
        before = content(case, old, old)
        after = bumped(case["path"], before, locked(new))
        assert after == content(case, new, old), case["path"]
        assert bumped(case["path"], after, locked(new)) == after
        assert bumped(case["path"], after, locked(old)) == before


@pytest.mark.parametrize("seed", range(20))
def test_in_damaged_files_nothing_outside_a_site_changes(seed):
    rng = random.Random(seed)
    for case in CASES:
        data = mutated(rng, content(case, "0.6.1", "0.6.1"))
        pins = [site for site in scanned(case["path"], data).sites if site.kind is Kind.PIN]
        kept, position = [], 0
        for site in pins:
            assert data.startswith(site.found.encode(), site.start), (case["path"], data)
            assert site.line == len((data[: site.start] + b".").splitlines())
            kept.append(re.escape(data[position : site.start]))
            position = site.start + len(site.found)
        pattern = rb"v?(?:7\.7\.7|[0-9a-f]{7,40})".join([*kept, re.escape(data[position:])])
        assert re.fullmatch(pattern, bumped(case["path"], data, locked("7.7.7"))), data


def test_the_generated_module_orders_versions_as_packaging_does():
    rng = random.Random(0)
    for _ in range(3000):
        one, other = random_version(rng), random_version(rng)
        assert (runtime._order(one) < runtime._order(other)) == (Version(one) < Version(other))
