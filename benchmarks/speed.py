"""Times the command, the Pants backend and their peers, all in one run."""

from __future__ import annotations

import argparse
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pants_repo
from timing import Figures

import command

FILES = 10_000


class Goal(NamedTuple):
    name: str
    value: float
    sign: str
    limit: float


def goals(small: Mapping[str, float], large: Mapping[str, float]) -> Iterator[Goal]:
    ratios = [
        ("cog: check of its listed files", "command: after an edit of a file with a site", ">=", 2),
        ("cog: check of its listed files", "command: after an edit of another file", ">=", 2),
        ("SGLang: no cache, one pin", "SGLang: git grep", "<=", 8),
        ("SGLang: no cache, 20 pins", "SGLang: no cache, one pin", "<=", 3),
        ("bump-my-version: bump", "command: pin", ">=", 4),
        ("Pants: warm check after an edit, pin", "Pants: warm no-op, no pin", "<=", 1.5),
        ("bump-my-version: check", "Pants: warm check after an edit, pin", ">=", 2),
        ("Pants: start", "Pants: start, no plugin", "<=", 1.05),
    ]
    for above, below, sign, limit in ratios:
        if above in small and below in small:
            yield Goal(f"{above} / {below}", small[above] / small[below], sign, limit)
    memory = "command: a 15 MB Python file, MB"
    yield Goal(memory, small[memory], "<=", 500)
    if large:
        for job in "Pants: first check, pin", "Pants: warm check after an edit, pin", "Pants: pin":
            yield Goal(f"{job}, ten times the files", large[job] / small[job], "<=", 10)
        more = large["Pants: MB"] - large["Pants: MB, no plugin"]
        yield Goal("Pants: more MB than with no plugin, ten times the files", more, "<=", 300)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sglang", type=Path, help="a checkout of SGLang, which is only read")
    parser.add_argument("--quick", action="store_true", help="leave out the 100,000 files")
    parser.add_argument("--without-pants", action="store_true", help="time only the command")
    options = parser.parse_args()
    small, large = Figures(), Figures()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if not options.without_pants:
            pants_repo.measure(scratch / "small", FILES, small)
            if not options.quick:
                pants_repo.measure(scratch / "large", 10 * FILES, large)
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        command.on_the_monorepo(scratch, FILES, small)
        command.on_a_large_file(scratch / "file", small)
        if options.sglang:
            command.on_sglang(options.sglang, scratch / "sglang", small)
    own, tenfold = small.medians(), large.medians()
    print(
        f"Medians in seconds, for {FILES:,} files and ten times that. Pants {pants_repo.VERSION}."
    )
    for name, value in own.items():
        print(f"  {name:50}{value:8.3f}" + (f"{tenfold[name]:10.3f}" if name in tenfold else ""))
    for name, value, sign, limit in goals(own, tenfold):
        is_met = value <= limit if sign == "<=" else value >= limit
        print(f"  {name:80}{value:8.2f}  goal {sign} {limit:<5} {'met' if is_met else 'MISSED'}")


if __name__ == "__main__":
    main()
