"""Drives a real Pants in a build root.

TEST_PANTS names the executable (by default this repository's launcher), TEST_PANTS_VERSION its
version, and TEST_PANTS_RESOLVER is `pex` or `uv`.
"""

import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress

from pants_flashinfer.core.locks.reading import read_lock
from support import parity, projects
from support.command import CHECKOUT, Run

EXECUTABLE = os.environ.get("TEST_PANTS", str(CHECKOUT / "pants"))
VERSION = os.environ.get("TEST_PANTS_VERSION", "2.17.1")
RESOLVER = os.environ.get("TEST_PANTS_RESOLVER", "pex")
_PANTS_OWN = {"pants.toml", ".pants.d", ".pids", ".pants.workdir.file_lock", "BUILDROOT"}


class Repo:
    def __init__(self, root, environment):
        self.root = root
        self.environment = environment
        root.mkdir(parents=True, exist_ok=True)

    def run(self, *arguments, env=None):
        inherited = {k: v for k, v in os.environ.items() if k != "GITHUB_ACTIONS"}
        # The daemon hears of edits from a file watcher, which needs a moment.
        time.sleep(0.1)
        process = subprocess.run(
            [EXECUTABLE, *arguments],
            cwd=self.root,
            env={**inherited, **self.environment, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        run = Run(process.returncode, process.stdout, process.stderr)
        assert "Traceback" not in run.output, run.output
        assert not re.search(r"\[WARN\].*deprecat", run.stderr, re.I), run.stderr
        if arguments == ("check", "::") or (arguments[-2:] == ("check", "::") and run.code == 0):
            parity.assert_same_findings(self.root, {**self.environment, **(env or {})}, run)
        return run

    def ok(self, *arguments, **options):
        run = self.run(*arguments, **options)
        assert run.code == 0, run.output
        return run

    def fails(self, *arguments, saying=(), **options):
        run = self.run(*arguments, **options)
        assert run.code != 0, run.output
        for words in [saying] if isinstance(saying, str) else saying:
            assert words in run.output, run.output
        return run

    def refuses(self, *arguments, **options):
        """Fails, and changes no file."""
        before = self.files()
        run = self.fails(*arguments, **options)
        assert self.files() == before
        return run

    def write(self, files):
        projects.write(self.root, files)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write({path: self.read(path).replace(old, new)})

    def files(self):
        found = {}
        for entry in self.root.iterdir():
            if entry.is_file() and entry.name != ".pants.workdir.file_lock":
                found[entry.name] = entry.read_bytes()
            elif entry.is_dir() and entry.name not in {*_PANTS_OWN, "dist", ".git"}:
                found.update({f"{entry.name}/{k}": v for k, v in projects.tree(entry).items()})
        return found

    def lock(self, *resolves):
        self.ok("generate-lockfiles", *(f"--resolve={name}" for name in resolves or ["default"]))

    def locked(self, path="default.lock"):
        files = {
            p: (self.root / p).read_bytes()
            for p in (path, f"{path}.metadata")
            if (self.root / p).exists()
        }
        return {package.name: str(package.version) for package in read_lock(path, files).packages}

    def clear(self):
        for entry in self.root.iterdir():
            if entry.name not in _PANTS_OWN:
                shutil.rmtree(
                    entry
                ) if entry.is_dir() and not entry.is_symlink() else entry.unlink()

    def stop(self):
        """End the daemon of this build root."""
        for pattern in ".pids/*/pantsd/pid", ".pants.d/pids/*/pantsd/pid":
            for file in self.root.glob(pattern):
                with suppress(ProcessLookupError):
                    os.kill(int(file.read_text()), signal.SIGTERM)
