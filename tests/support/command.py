"""Runs `pants-flashinfer` from the source, as a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "pants_flashinfer.cli"]


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    def json(self):
        return json.loads(self.stdout)


def start(root, *arguments, cache, env=None):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name != "GITHUB_ACTIONS" and not name.startswith(("GIT_INDEX", "PRE_COMMIT"))
    }
    own = {"PYTHONPATH": str(CHECKOUT / "pants-plugins"), "XDG_CACHE_HOME": str(cache)}
    return subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=root,
        env={**inherited, **own, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    stdout, stderr = process.communicate()
    assert "Traceback" not in stderr and "Warning" not in stderr, stderr
    program = " ".join(COMMAND)
    return Run(
        process.returncode, *(e.replace(program, "pants-flashinfer") for e in (stdout, stderr))
    )


def run(root, *arguments, **options):
    return finish(start(root, *arguments, **options))
