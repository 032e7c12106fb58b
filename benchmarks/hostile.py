"""Times the scanners on hostile input at two sizes, and shows the steepest growth."""

from __future__ import annotations

import itertools
import time

from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.model import flashinfer
from pants_flashinfer.core.model.project import Pin
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.scan import scan

PATHS = "a.sh Dockerfile a.py a.yaml a.json a.toml a.hcl a.cmake a.md a.rst a.mk requirements.txt"
PATHS += " NOTICE uv.lock Pipfile.lock"
UNITS = [
    *" \n\t'\"`\\([{<#-.0a=,",
    *[
        "\\\n",
        "${",
        "a ",
        "a,",
        "1.",
        "a: ",
        "a=",
        "<<a ",
        "<<a\n",
        "/*",
        "<!--",
        '"a": {',
        "```\n",
    ],
    *["flashinfer", "flashinfer ", "flashinfer-python==0.6.1 ", "flashinfer-python==0.6.1\n"],
    *[
        "# pin: follow\n",
        "# pin: ignore \\\n",
        "pin:",
        "git clone ",
        "x==$V ",
        "pip install ",
        "a::\n",
        "class A:\n",
        "x = 1.2.3\n",
        "install ",
    ],
]
HEADS = "flashinfer-python==0.6.1 ", 'RUN pip install flashinfer-python==0.6.1 "0.6.1"\n'
SMALL, FACTOR = 10_000, 4
FOLLOW = (("**", "a a a a {version} b"),)
QUERY = Query.of([Pin("//:p", Place("BUILD"), flashinfer.FLASHINFER, "", "", follow=FOLLOW)])


def seconds(path: str, head: str, unit: str, size: int) -> float:
    data = (head + unit * (size // len(unit)) + "!\n").encode()
    start = time.process_time()
    scan(path, data, QUERY)
    return time.process_time() - start


def main() -> None:
    rows = []
    for path, head, unit in itertools.product(PATHS.split(), HEADS, UNITS):
        small, large = (seconds(path, head, unit, SMALL * n) for n in (1, FACTOR))
        if large > 0.04:
            rows.append((large / small, large, path, unit))
    print(f"Time for {FACTOR} times the input. Linear is {FACTOR}, quadratic is {FACTOR**2}.")
    for growth, large, path, unit in sorted(rows, reverse=True)[:5]:
        print(f"  {growth:5.1f}  {large:6.2f} s  {path:18}{unit!r}")


if __name__ == "__main__":
    main()
