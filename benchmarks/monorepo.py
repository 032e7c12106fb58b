"""Builds the repository that the benchmark runs on, with the same sites for each tool."""

from __future__ import annotations

import random
import subprocess
from pathlib import Path

# Each kind of site: its file's name, and what goes before, in and after the line that states it.
SITES = [
    ("Dockerfile", "FROM scratch\n", "ARG FLASHINFER_VERSION={}", "RUN pip install -r r.txt\n"),
    ("requirements.txt", "numpy>=1.26\ntorch==2.9.1\n", "flashinfer-python=={}", "einops\n"),
    ("install.sh", "#!/bin/bash\nset -eu\n", "FLASHINFER_VERSION={}", 'make -j "$(nproc)"\n'),
    ("ci.yml", "on: [push]\nenv:\n", '  FLASHINFER_VERSION: "{}"', "jobs:\n  a: {b: c}\n"),
    ("pyproject.toml", "[project]\ndependencies = [\n", '  "flashinfer-python=={}",', "]\n"),
    ("versions.py", "import os\n\n", 'FLASHINFER_VERSION = "{}"', "HOME = os.getcwd()\n"),
]
_WORDS = ["batch", "cache", "decode", "head", "kernel", "layer", "prefill", "query", "token"]
# In SGLang, 553 of 7,794 files name FlashInfer.
_NAMING_THE_PACKAGE = 0.071
_USES = [
    "from flashinfer import BatchDecodeWithPagedKVCacheWrapper\n",
    "# FlashInfer plans the batch first.\n",
    'if backend == "flashinfer":\n    use_flashinfer = True\n',
]


def build(root: Path, files: int, version: str, *, cog: bool = False) -> list[tuple[str, str]]:
    """One file in ten has a site. Returns each of those with the template of its line."""
    rng = random.Random(0)
    sites = []
    for number in range(files):
        folder = Path(f"area{number // 1000}", f"part{number // 20 % 50}")
        (root / folder).mkdir(parents=True, exist_ok=True)
        if number % 10:
            lines = [f"{'_'.join(rng.sample(_WORDS, 3))} = {rng.random()}\n" for _ in range(50)]
            if rng.random() < _NAMING_THE_PACKAGE:
                lines += _USES * 3
            (root / folder / f"module{number}.py").write_text("".join(lines))
            continue
        name, before, template, after = SITES[number // 10 % len(SITES)]
        line = template.format(version)
        if cog:
            indent = " " * (len(line) - len(line.lstrip()))
            code = f"cog.outl({template.strip()!r}.format(V))"
            line = f"{indent}# [[[cog {code} ]]]\n{line}\n{indent}# [[[end]]]"
        (root / folder / name).write_text(f"{before}{line}\n{after}")
        sites.append((str(folder / name), template))
    (root / ".gitignore").write_text("/.pants.d/\n/.pids/\n/dist/\n")
    return sites


def commit(root: Path) -> None:
    identity = "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"
    for command in (
        ("init", "-q"),
        ("add", "-A"),
        (*identity, "-c", "gc.auto=0", "commit", "-qm", "."),
    ):
        subprocess.run(["git", *command], cwd=root, check=True)
