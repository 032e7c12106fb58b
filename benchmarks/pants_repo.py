"""A benchmark repository under a real Pants, with a lock that needs no resolver."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).resolve().parents[1]
EXECUTABLE = os.environ.get("TEST_PANTS", str(CHECKOUT / "pants"))
VERSION = os.environ.get("TEST_PANTS_VERSION", "2.17.1")
PIN = 'flashinfer_pin(name="flashinfer", version="{}")\n'
WITHOUT_PLUGIN = "--backend-packages=-['pants_flashinfer']"


def timed(command: Sequence[str], folder: Path) -> float:
    start = time.perf_counter()
    run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    elapsed = time.perf_counter() - start
    if run.returncode:
        sys.exit(f"{command[:4]} failed:\n{(run.stdout + run.stderr).decode()[-2000:]}")
    return elapsed


class PantsRepo:
    def __init__(self, root: Path) -> None:
        self.root = root
        (root / "pants.toml").write_text(
            f'[GLOBAL]\npants_version = "{VERSION}"\n'
            'plugins = ["markdown-it-py", "tomli", "tomlkit", "uv"]\n'
            f'pythonpath = ["{CHECKOUT}/pants-plugins"]\n'
            'backend_packages = ["pants.backend.python", "pants_flashinfer"]\n'
            "[anonymous-telemetry]\nenabled = false\n"
            '[python]\nenable_resolves = true\ninterpreter_constraints = [">=3.11"]\n'
            'resolves = { python-default = "default.lock" }\n'
        )

    def lock(self, version: str) -> None:
        """Declare the pin at `version`, and lock it there."""
        package = {"project_name": "flashinfer-python", "version": version, "artifacts": []}
        lock = {
            "requirements": [f"flashinfer-python=={version}"],
            "locked_resolves": [{"locked_requirements": [package]}],
        }
        (self.root / "default.lock").write_text(json.dumps(lock))
        (self.root / "BUILD").write_text(PIN.format(version))

    def unpin(self) -> None:
        (self.root / "BUILD").write_text("")

    def run(self, *arguments: str) -> float:
        self._wait_until_idle()
        return timed([EXECUTABLE, *arguments], self.root)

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
