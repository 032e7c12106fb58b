"""Times `pants-flashinfer` beside cog, bump-my-version and `git grep`."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import locks
import monorepo
from pants_repo import configure
from timing import BIN, Figures, cost

RUNS, STRIDE = 21, 47
CHECK, PIN = [BIN / "pants-flashinfer", "check"], [BIN / "pants-flashinfer", "pin"]
GREP = ["git", "grep", "-il", "flashinfer"]
BUMP = [BIN / "bump-my-version", "bump", "patch", "--allow-dirty"]
TWENTY = """flashinfer-python==0.6.15.post1 torch==2.11.0 ray==2.54.0 numpy==2.3.5
    transformers==5.12.1 triton==3.6.0 torchvision==0.26.0 torchaudio==2.11.0 xgrammar==0.2.1
    outlines==0.1.11 openai==2.6.1 pydantic==2.12.5 fastapi==0.120.1 uvicorn==0.38.0
    requests==2.32.5 pillow==12.0.0 scipy==1.16.3 timm==1.0.16 apache-tvm-ffi==0.1.11
    nvidia-cutlass-dsl==4.6.0"""


def _forget() -> None:
    shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "pants-flashinfer"), ignore_errors=True)


def _edit(file: Path, old: str = "", new: str = "# edited\n") -> None:
    """By default this adds a first line, which moves each site of the file."""
    file.write_text(file.read_text().replace(old, new, 1))
    time.sleep(0.1)


def _for_bump_my_version(root: Path, files: int) -> None:
    config = '[tool.bumpversion]\ncurrent_version = "0.6.0"\n'
    for path, template in monorepo.build(root, files, "0.6.0"):
        search, replace = (
            json.dumps(template.format(f"{{{n}_version}}")) for n in ("current", "new")
        )
        config += f'[[tool.bumpversion.files]]\nfilename = "{path}"\n'
        config += f"search = {search}\nreplace = {replace}\n"
    (root / ".bumpversion.toml").write_text(config)
    monorepo.commit(root)


def on_the_monorepo(scratch: Path, files: int, figures: Figures) -> None:
    own, cog, bump = scratch / "own", scratch / "cog", scratch / "bump"
    sites = [path for path, _ in monorepo.build(own, files, "0.6.0")]
    configure(own)
    locks.declare(own, {"flashinfer-python": "0.6.0"})
    monorepo.commit(own)
    monorepo.build(cog, files, "0.6.0", cog=True)
    (cog / "files").write_text("\n".join(sites))
    cog_check: Sequence[object] = [
        BIN / "cog",
        "--check",
        "--verbosity=0",
        "-D",
        "V=0.6.0",
        "@files",
    ]
    _for_bump_my_version(bump, files)
    fillers = sorted(own.glob("area*/*/module*"))
    os.sync()
    for number in range(RUNS):
        # Both are from all over the repository, and the sites take each format in turn.
        site = own / sites[number * STRIDE]
        _forget()
        figures.time("command: no cache", CHECK, own)
        _edit(cog / sites[number * STRIDE])
        figures.time("cog: check of its listed files", cog_check, cog)
        _edit(site)
        figures.time("command: after an edit of a file with a site", CHECK, own)
        _edit(fillers[number * len(fillers) // RUNS])
        figures.time("command: after an edit of another file", CHECK, own)
        _edit(site, "0.6.0", "0.5.0")
        figures.time("command: after an edit that is an error", CHECK, own, exit_code=1)
        _edit(site, "0.5.0", "0.6.0")
        figures.time("git grep", GREP, own)
        figures.time("bump-my-version: check", [*BUMP, "--dry-run"], bump)
    for number in range(RUNS):
        _forget()
        locks.declare(own, {"flashinfer-python": f"0.6.{2 * number + 1}"})
        figures.time("command: pin, no cache", PIN, own)
        time.sleep(0.1)
        cost(CHECK, own)
        locks.declare(own, {"flashinfer-python": f"0.6.{2 * number + 2}"})
        figures.time("command: pin", PIN, own)
        figures.time("bump-my-version: bump", BUMP, bump)
        time.sleep(0.1)


def on_a_large_file(root: Path, figures: Figures) -> None:
    root.mkdir()
    configure(root)
    locks.declare(root, {"flashinfer-python": "0.6.0"})
    function = (
        "def run_{0}(query, cache):\n    return flashinfer.decode(query, cache, [{0}, 2.5])\n\n\n"
    )
    code = "".join(map(function.format, range(165_000)))
    (root / "kernels.py").write_text(f'{code}FLASHINFER_VERSION = "0.5.0"\n')
    monorepo.commit(root)
    seconds, megabytes = cost(CHECK, root, exit_code=1)
    figures.record("command: a 15 MB Python file", seconds)
    figures.record("command: a 15 MB Python file, MB", megabytes)


def on_sglang(checkout: Path, root: Path, figures: Figures) -> None:
    """It has versions that differ on purpose and no `keep` here, so each check finds errors."""
    subprocess.run(["git", "clone", "--quiet", checkout, root], check=True)
    configure(root)
    versions = dict(each.split("==") for each in TWENTY.split())
    os.sync()
    for _ in range(RUNS):
        for name, count in ("one pin", 1), ("20 pins", 20):
            locks.declare(root, dict(list(versions.items())[:count]), uv=True)
            _forget()
            figures.time(f"SGLang: no cache, {name}", CHECK, root, exit_code=1)
        figures.time("SGLang: git grep", GREP, root)
