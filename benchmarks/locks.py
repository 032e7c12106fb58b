"""Locks of a real size, which need no resolver."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

# As in the lock of FlashInfer 0.6.15.post1 and its dependencies, which has 200 kB.
PACKAGES, ARTIFACTS = 55, 11


def declare(root: Path, versions: Mapping[str, str], *, uv: bool = False) -> None:
    """Pin each package at its version, and lock it there among others."""
    pins = (
        f'package_pin(name="{name}", package="{name}", version="{version}")\n'
        for name, version in versions.items()
    )
    (root / "BUILD").write_text("".join(pins))
    packages = {**{f"other-{n}": "1.0.0" for n in range(PACKAGES - len(versions))}, **versions}
    requirements = [f"{name}=={version}" for name, version in versions.items()]
    metadata = {"generated_with_requirements": requirements}
    (root / "default.lock.metadata").write_text(json.dumps(metadata))
    (root / "default.lock").write_text(_uv(packages) if uv else _pex(packages))


def _artifacts(name: str, version: str) -> list[tuple[str, str]]:
    found = []
    for number in range(ARTIFACTS):
        digest = hashlib.sha256(f"{name}{number}".encode()).hexdigest()
        tags = f"cp3{number}-cp3{number}-manylinux2014_x86_64.manylinux_2_17_x86_64"
        found.append(
            (f"https://files.example.invalid/{digest}/{name}-{version}-{tags}.whl", digest)
        )
    return found


def _pex(packages: Mapping[str, str]) -> str:
    locked = [
        {
            "artifacts": [
                {"algorithm": "sha256", "hash": digest, "url": url}
                for url, digest in _artifacts(name, version)
            ],
            "project_name": name,
            "requires_dists": [f"other-{number}>=1.0" for number in range(10)],
            "version": version,
        }
        for name, version in packages.items()
    ]
    return json.dumps({"locked_resolves": [{"locked_requirements": locked}]}, indent=2)


def _uv(packages: Mapping[str, str]) -> str:
    lines = ["version = 1", "[[package]]", 'name = "root"', 'source = { virtual = "." }']
    for name, version in packages.items():
        lines += ["", "[[package]]", f'name = "{name}"', f'version = "{version}"']
        lines += ['source = { registry = "https://example.invalid/simple" }', "wheels = ["]
        lines += [
            f'    {{ url = "{url}", hash = "sha256:{digest}", size = 1234567, '
            'upload-time = "2026-01-01T00:00:00.000Z" },'
            for url, digest in _artifacts(name, version)
        ]
        lines.append("]")
    return "\n".join([*lines, ""])
