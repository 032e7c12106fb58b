"""Times whole processes, and gathers the figures."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    seconds: float
    # The largest resident size of the process, or of one of its children.
    megabytes: float


def cost(command: Sequence[object], folder: Path, exit_code: int = 0) -> Cost:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != exit_code:
            output.seek(0)
            sys.exit(f"{command[:4]} gave {process.returncode}:\n{output.read().decode()[-2000:]}")
    return Cost(elapsed, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


class Figures:
    """The samples of each job. A job and its peer take turns, so that both meet the same noise."""

    def __init__(self) -> None:
        self._samples: dict[str, list[float]] = {}

    def record(self, name: str, value: float) -> None:
        self._samples.setdefault(name, []).append(value)

    def time(self, name: str, command: Sequence[object], folder: Path, exit_code: int = 0) -> None:
        self.record(name, cost(command, folder, exit_code).seconds)

    def medians(self) -> dict[str, float]:
        return {name: median(values) for name, values in self._samples.items()}
