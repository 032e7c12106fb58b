"""Keeps unrelated packages where they are while Pants's own rule locks from scratch with Pex.

Each is frozen by an extra `name==version` requirement, which is then taken out of the lock again.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from pants_flashinfer.core.base.versions import (
    admits,
    canonical_name,
    exact_version,
    parse_requirement,
    project_name,
)
from pants_flashinfer.core.locks.reading import COMMENT, HEADER, decode, header_metadata
from pants_flashinfer.core.model.lock import Lock, Package


def freezable(
    old: Lock, requirements: Sequence[str], moving: Collection[str]
) -> dict[str, Package]:
    """The packages of `old` that an `==` can freeze, and that the requirements leave open."""
    settled = set(moving)
    versions = {name: {p.version for p in packages} for name, packages in old.by_name().items()}
    for text in requirements:
        name, parsed = project_name(text), parse_requirement(text)
        if (
            parsed.url
            or exact_version(parsed.specifier)
            or not all(admits(parsed.specifier, version) for version in versions.get(name, ()))
        ):
            settled.add(name)
    return {
        package.name: package
        for package in old.packages
        if package.name not in settled and not package.commit and len(versions[package.name]) == 1
    }


def as_requirements(frozen: Mapping[str, Package]) -> list[str]:
    return [f"{name}=={package.version}" for name, package in frozen.items()]


def still_freezable(
    frozen: Mapping[str, Package], free: Lock, roots: Sequence[str]
) -> dict[str, Package]:
    """The freezes that do not have to give way, going by `free`, a lock made with none."""
    fresh = {package.name: package for package in free.packages}
    kept = {name: package for name, package in frozen.items() if name in fresh}
    while True:
        chosen = {**fresh, **kept}
        broken = set()
        for parent, text in _edges(chosen, roots):
            name = project_name(text)
            if name in chosen and not admits(
                parse_requirement(text).specifier, chosen[name].version
            ):
                broken.add(name if name in kept else parent)
        # A requirement that even the free lock breaks is under a marker that does not apply.
        broken = {name for name in broken if name in kept and kept[name] != fresh[name]}
        if not broken:
            return kept
        kept = {name: package for name, package in kept.items() if name not in broken}


def _edges(packages: Mapping[str, Package], roots: Sequence[str]) -> list[tuple[str, str]]:
    """Each requirement that `roots` lead to, with the package that has it."""
    edges = [("", text) for text in roots]
    seen = set()
    for _, text in edges:
        name = project_name(text)
        for extra in "", *parse_requirement(text).extras:
            if name in packages and (name, extra) not in seen:
                seen.add((name, extra))
                edges += [(name, r) for r in packages[name].requires if extra in _extras_of(r)]
    return edges


def _extras_of(requirement: str) -> list[str]:
    extras = re.findall(r"""\bextra\s*==\s*["']([^"']+)""", requirement)
    # With more alternatives than extras, it may apply with no extra at all.
    always = [""] if requirement.count(" or ") >= len(extras) else []
    return [*always, *map(canonical_name, extras)]


def thaw(
    files: Mapping[str, bytes], path: str, lock: Lock, freezes: Iterable[str], roots: Sequence[str]
) -> dict[str, bytes]:
    """`files` as if the freezes had never been asked for, less what only they kept in the lock."""
    dropped = set(map(parse_requirement, freezes))
    needed = {project_name(text) for _, text in _edges(_merged(lock), roots)}
    unneeded = {freeze.name for freeze in dropped} - needed

    def drop_freezes(document: Any, key: str) -> Any:
        document[key] = [text for text in document[key] if parse_requirement(text) not in dropped]
        return document

    def metadata_json(metadata: Any) -> str:
        return json.dumps(drop_freezes(metadata, "generated_with_requirements"), indent=2)

    text = decode(files[path])
    body_start = text.index("\n{") + 1 if COMMENT.match(text) else 0
    head, body = text[:body_start], text[body_start:]
    if header := HEADER.search(head):
        commented = re.sub(r"(?m)^", "// ", metadata_json(header_metadata(header)))
        head = f"{head[: header.start(1)]}{commented}\n{head[header.end(1) :]}"
    pex = drop_freezes(json.loads(body), "requirements")
    for resolve in pex["locked_resolves"]:
        entries = resolve["locked_requirements"]
        entries[:] = [e for e in entries if canonical_name(e["project_name"]) not in unneeded]
    body = json.dumps(pex, indent=2) + body[len(body.rstrip()) :]
    siblings = {p: metadata_json(json.loads(data)) for p, data in files.items() if p != path}
    return {p: content.encode() for p, content in {path: head + body, **siblings}.items()}


def _merged(lock: Lock) -> dict[str, Package]:
    return {
        name: Package(name, all_[0].version, requires=tuple(r for p in all_ for r in p.requires))
        for name, all_ in lock.by_name().items()
    }
