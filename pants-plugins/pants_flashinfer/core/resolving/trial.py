"""Asks uv whether some requirements can be installed together. Nothing is written or installed."""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.versions import (
    admits,
    canonical_name,
    parse_specifier,
    project_name,
    public,
)
from pants_flashinfer.core.resolving.resolver_errors import index_problem, refuse_index_problem
from pants_flashinfer.core.resolving.uv import Outcome, Uv
from pants_flashinfer.core.workspace.files import read
from pants_flashinfer.core.workspace.overlay import overlay

_PINNED = regex(r"(?m)^([\w.-]+)(?:\[.*\])?==(\S+)")
# uv resolves for no older Python.
_OLDEST_MINOR = 8
_NEWEST_GLIBC = "manylinux_2_39"


@dataclass(frozen=True)
class Sources:
    """Where one resolve's packages come from, and what they are for."""

    indexes: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    # The oldest Python that the resolve supports, such as `3.11`.
    python: str = ""
    # No release after this time counts.
    uploaded_before: str = ""
    # For a project with a lock of its own: its manifest, whose configuration uv then reads.
    manifest: str | None = None


class Failure(NamedTuple):
    message: str

    @property
    def names(self) -> set[str]:
        """Every word of the explanation, as a package's name. Hints name packages of their own."""
        explanation = self.message.partition("hint:")[0]
        return {canonical_name(word) for word in re.findall(r"\w[\w.-]*\w|\w", explanation)}

    @property
    def needs_a_build(self) -> bool:
        return bool(re.search("[Bb]uild|usable wheels", self.message))

    @property
    def needs_the_network(self) -> bool:
        return bool(re.search("[Nn]etwork|in the cache|to be downloaded", self.message))


Solution = dict[str, Version]


@dataclass(frozen=True)
class Trial:
    uv: Uv
    root: str
    sources: Sources
    overrides: tuple[str, ...] = ()
    cpu: str = "x86_64"
    # Building a source archive runs its code, and can take many minutes.
    may_build: bool = False
    # The one package to look up, with none of its dependencies.
    only: str = ""
    # Whether releases that uv has seen before may prove a success. Asking the index about each of
    # 300 packages takes seconds, and uv's cache answers in a tenth of one.
    prefers_cache: bool = False

    def newest(self, package: str, clause: str = "") -> Version | None:
        """Within `clause`, and neither a pre-release nor yanked."""
        result = self._look_up(package, self.sources, clause)
        if isinstance(result, Failure):
            refuse_index_problem(result.message)
            return None
        return public(result[package])

    def index_failure(self, package: str) -> str:
        """uv's words for an index that does not answer. Among several, it hides a refusal."""
        for index in self.sources.indexes:
            sources = replace(self.sources, indexes=(index,), find_links=())
            result = self._look_up(package, sources)
            if isinstance(result, Failure) and index_problem(result.message):
                return result.message
        return ""

    def _look_up(self, package: str, sources: Sources, clause: str = "") -> Solution | Failure:
        # With no dependencies to learn, uv builds nothing, and a source archive counts.
        lookup = replace(self, sources=sources, only=package, may_build=True, prefers_cache=False)
        return lookup.resolve([package + clause])

    def resolve(
        self,
        requirements: Sequence[str],
        constraints: Sequence[str] = (),
        preferred: Mapping[str, Version] | None = None,
        lowest: bool = False,
    ) -> Solution | Failure:
        """`preferred` versions stay if they can. With `lowest`, other requirements go low."""

        def ask(wanted: Sequence[str], *options: str) -> Solution | Failure:
            resolution = f"--resolution={'lowest-direct' if lowest else 'highest'}"
            return self._compile(wanted, constraints, preferred or {}, [resolution, *options])

        if not self.prefers_cache:
            return ask(requirements)
        cached = ask(requirements, "--offline")
        if not isinstance(cached, Failure):
            return cached
        if not cached.needs_the_network:
            if cached.needs_a_build:
                return cached
            # A release that the cache lacks may end the conflict. If the few requirements that
            # are in it still fail with the index, so do all together.
            few = [each for each in requirements if project_name(each) in cached.names]
            if isinstance(confirmed := ask(few), Failure):
                return confirmed
        return ask(requirements)

    def _compile(
        self,
        requirements: Sequence[str],
        constraints: Sequence[str],
        preferred: Mapping[str, Version],
        options: Sequence[str],
    ) -> Solution | Failure:
        contents = {
            "requirements.in": requirements,
            "constraints.txt": constraints,
            "overrides.txt": self.overrides,
            "solution.txt": [f"{name}=={version}" for name, version in preferred.items()],
        }
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for file, lines in contents.items():
                (folder / file).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            arguments = [
                *("pip", "compile", "--no-header", f"{folder}/requirements.in"),
                f"--constraints={folder}/constraints.txt",
                f"--overrides={folder}/overrides.txt",
                f"--output-file={folder}/solution.txt",
                *options,
                *self._options(),
            ]
            outcome = self._run(folder, arguments)
            if not outcome.succeeded:
                return Failure(re.sub(r"(?m)^(?:warning|Using ).*\n", "", outcome.message))
            pinned = _PINNED.findall((folder / "solution.txt").read_text(encoding="utf-8"))
        return {canonical_name(name): Version(version) for name, version in pinned}

    def _run(self, folder: Path, arguments: Sequence[str]) -> Outcome:
        manifest = self.sources.manifest
        if manifest is None:
            # In a file, so that credentials are on no command line.
            (folder / "uv.toml").write_text(self._configuration(), encoding="utf-8")
            return self.uv.run(self.root, *arguments, f"--config-file={folder}/uv.toml")
        # uv would apply the manifest's own overrides and constraints, as they were before the bump.
        edited = _for_a_trial(read(self.root, manifest) or b"", self.only)
        with overlay(self.root, {manifest: edited}) as prefix:
            project = os.path.dirname(os.path.join(prefix + self.root, manifest))
            return self.uv.run(project, *arguments, as_the_project_does=True)

    def _options(self) -> Iterator[str]:
        yield f"--python-platform={self.cpu}-{_NEWEST_GLIBC}"
        yield f"--python={sys.executable}"
        if self.sources.python:
            yield f"--python-version={self.sources.python}"
        if not self.may_build:
            yield "--no-build"
        if self.only:
            yield from ("--no-deps", "--prerelease=disallow", f"--refresh-package={self.only}")

    def _configuration(self) -> str:
        sources = self.sources
        # As pip does, take each version from whichever index has it.
        has_several = len(sources.indexes) + len(sources.find_links) > 1
        lines = ['index-strategy = "unsafe-best-match"'] if has_several else []
        links = [split_repository(each)[1] for each in sources.find_links]
        links = [link if "://" in link else os.path.join(self.root, link) for link in links]
        lines.append(f"find-links = {json.dumps(links)}")
        if sources.uploaded_before:
            lines.append(f"exclude-newer = {json.dumps(sources.uploaded_before)}")
        if not sources.indexes:
            lines.append("no-index = true")
        for position, index in enumerate(sources.indexes, 1):
            name, url = split_repository(index)
            lines += ["[[index]]", f"url = {json.dumps(url)}"]
            if name:
                lines.append(f"name = {json.dumps(name)}")
            if position == len(sources.indexes):
                lines.append("default = true")
        return "\n".join(lines)


@lru_cache(maxsize=4)
def _for_a_trial(manifest: bytes, only: str) -> bytes:
    """`uv pip` ignores `sources`, so the indexes that they give `only` become the only ones."""
    import tomlkit  # It would add to every start of Pants.

    document = tomlkit.parse(manifest.decode("utf-8-sig", "replace"))
    settings = document.get("tool", {}).get("uv", {})
    for key in "override-dependencies", "constraint-dependencies":
        settings.pop(key, None)
    sources = {canonical_name(name): each for name, each in settings.get("sources", {}).items()}
    own = sources.get(canonical_name(only), [])
    names = {each.get("index") for each in (own if isinstance(own, list) else [own])} - {None}
    if indexes := [each for each in settings.get("index", []) if each.get("name") in names]:
        del settings["sources"]
        settings["index"] = [
            {**each.unwrap(), "explicit": False, "default": each is indexes[-1]} for each in indexes
        ]
    return tomlkit.dumps(document).encode()


def split_repository(text: str) -> tuple[str, str]:
    """The name and the URL of an index as Pants's options spell it: `url`, or `name=url`."""
    named = re.fullmatch(r"([\w.-]+)=(.+)", text)
    return (named[1], named[2]) if named else ("", text)


def oldest_python(constraints: Iterable[str]) -> str:
    """The oldest feature release that one of these interpreter constraints admits."""
    specifiers = [parse_specifier(re.sub(r"^[A-Za-z]+", "", each)) for each in constraints]
    for minor in range(_OLDEST_MINOR, _OLDEST_MINOR + 20):
        candidates = (Version(f"3.{minor}.{patch}") for patch in range(30))
        if any(each and admits(each, version) for version in candidates for each in specifiers):
            return f"3.{minor}"
    return ""
