"""A benchmark repository under a real Pants."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import locks
import monorepo
import psutil
from timing import Figures, cost

CHECKOUT = Path(__file__).resolve().parents[1]
EXECUTABLE = os.environ.get("TEST_PANTS", str(CHECKOUT / "pants"))
VERSION = os.environ.get("TEST_PANTS_VERSION", "2.17.1")
RUNS, STARTS = 11, 5
WITHOUT_PLUGIN = "--backend-packages=-['pants_flashinfer']"


def configure(root: Path) -> None:
    (root / "pants.toml").write_text(
        f'[GLOBAL]\npants_version = "{VERSION}"\n'
        'plugins = ["markdown-it-py", "tomli", "tomlkit", "uv"]\n'
        f'pythonpath = ["{CHECKOUT}/pants-plugins"]\n'
        'backend_packages = ["pants.backend.python", "pants_flashinfer"]\n'
        "[anonymous-telemetry]\nenabled = false\n"
        '[python]\nenable_resolves = true\ninterpreter_constraints = [">=3.11"]\n'
        'resolves = { python-default = "default.lock" }\n'
    )


class PantsRepo:
    def __init__(self, root: Path) -> None:
        self.root = root
        configure(root)

    def lock(self, version: str) -> None:
        locks.declare(self.root, {"flashinfer-python": version})

    def unpin(self) -> None:
        (self.root / "BUILD").write_text("")

    def run(self, *arguments: str) -> float:
        self._wait_until_idle()
        return cost([EXECUTABLE, *arguments], self.root).seconds

    def _wait_until_idle(self) -> None:
        """The daemon works through file events between runs, which is no part of the next one."""
        with suppress(psutil.Error, IndexError):
            daemon = psutil.Process(self._daemons()[0])
            while daemon.cpu_percent(interval=0.3) > 10:
                pass

    def _daemons(self) -> list[int]:
        patterns = ".pids/*/pantsd/pid", ".pants.d/pids/*/pantsd/pid"
        return [int(file.read_text()) for p in patterns for file in self.root.glob(p)]

    def memory(self) -> float:
        """The daemon's resident size in MB."""
        return float(psutil.Process(self._daemons()[0]).memory_info().rss) / 2**20

    def stop(self) -> None:
        for daemon in self._daemons():
            with suppress(ProcessLookupError):
                os.kill(daemon, signal.SIGKILL)
        time.sleep(0.5)


def measure(root: Path, files: int, figures: Figures) -> None:
    sites = monorepo.build(root, files, "0.6.0")
    repo = PantsRepo(root)
    repo.lock("0.6.0")
    monorepo.commit(root)
    declarations = ("no pin", repo.unpin), ("pin", lambda: repo.lock("0.6.0"))

    def record(name: str, value: float) -> None:
        figures.record(f"Pants: {name}", value)

    try:
        repo.run("--version")
        for _ in range(STARTS):
            for _ in range(2):
                repo.stop()
                record("start", repo.run("--version"))
                repo.stop()
                record("start, no plugin", repo.run(WITHOUT_PLUGIN, "--version"))
            repo.unpin()
            repo.run(WITHOUT_PLUGIN, "list", "::")
            record("MB, no plugin", repo.memory())
            for name, declare in declarations:
                repo.stop()
                declare()
                repo.run("--version")
                record(f"first check, {name}", repo.run("check", "::"))
            record("MB", repo.memory())
            repo.stop()
            record("check with no daemon", repo.run("--no-pantsd", "check", "::"))
        for number in range(RUNS):
            for name, declare in declarations:
                declare()
                repo.run("check", "::")
                record(f"warm no-op, {name}", repo.run("check", "::"))
                with (root / sites[number * 7][0]).open("a") as file:
                    file.write("# edited\n")
                record(f"warm check after an edit, {name}", repo.run("check", "::"))
        for number in range(RUNS):
            repo.lock(f"0.6.{number + 1}")
            record("pin", repo.run("pin"))
    finally:
        repo.stop()
