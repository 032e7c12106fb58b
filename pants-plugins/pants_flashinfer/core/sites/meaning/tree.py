"""What nested keys and values say about the version, whichever format they came from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Union

from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.base.versions import NIGHTLY_TAG, WHOLE_VERSION
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.names import Names, Role, holds_other_versions, words
from pants_flashinfer.core.sites.meaning.shell import Shell, Trust, is_prose
from pants_flashinfer.core.sites.statement import BESIDE_HASH, Kind, Statement

Node = Union[Text, "list[Node]", "dict[str, Node]", None]

DEEPEST = 100
TOO_DEEP = f"it nests more than {DEEPEST} deep"

_VALUE_KEYS = {"default", "value", "default_value", "defaultvalue"}
_NAME_KEYS = ("name", "key", "package", "pkg")
_REPOSITORY_KEYS = (
    "git",
    "repo",
    "repository",
    "git_repository",
    "git_url",
    "github_repository",
    "remote",
    "url",
)
_VERSION_KEYS = {"version", "ver", "ref", "tag", "rev", "revision", "commit", "branch"}
# A mapping with these keys records something that happened, on whichever version it was.
_RECORD_WORDS = {"timestamp", "latency", "throughput", "elapsed", "results", "measured", "tactic"}
_RECORD_KEYS = {"date", "created_at", "generated_at", "device_name", "gpu_name", "purl", "SPDXID"}
_IGNORED_KEYS = {"options", "choices", "enum", "exclude", "ignore", "paths"}
_QUOTED_DEFAULT = re.compile(
    rf"(?i:default(?:s to| is|:|=)?)\s{{0,9}}[`'\"]?"
    rf"({NIGHTLY_TAG}|v?{WHOLE_VERSION}|[0-9a-f]{{40}})"
)


def read(node: Node, names: Names) -> Iterator[Statement]:
    return _Walk(names).node(node, ())


class _Walk:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._shell = Shell(names, Trust.VALUE)

    def node(self, node: Node, path: tuple[str, ...]) -> Iterator[Statement]:
        if len(path) > DEEPEST:
            raise Unreadable(TOO_DEEP)
        key = path[-1] if path else ""
        if (key in _IGNORED_KEYS and not isinstance(node, dict)) or holds_other_versions(key):
            return
        if isinstance(node, Text):
            yield from self._scalar(key, node)
        elif isinstance(node, dict):
            hits = list(self._mapping(node, path))
            # A matrix with several versions holds them on purpose.
            if key != "matrix" or len({hit.text.value for hit in hits}) == 1:
                yield from hits
        elif node:
            # Likewise a list of versions: only a list of one is bound to its key.
            for item in node:
                is_bound = len(node) == 1 or is_prose(key) or isinstance(item, dict)
                yield from self.node(item, (*path, key if is_bound else ""))

    def _scalar(self, key: str, text: Text) -> list[Statement]:
        if hits := values.binding(key, text, self._names):
            return hits
        if is_prose(key) or key == "name":
            return []
        if not self._names.mentioned_in(text.value) and "git " not in text.value:
            return []
        one_line = "\n" not in text.value.strip()
        return (one_line and values.requirement(text, self._names)) or self._shell.read(text)

    def _mapping(self, node: dict[str, Node], path: tuple[str, ...]) -> Iterator[Statement]:
        if any(_is_recorded(key, child) for key, child in node.items()):
            return
        scalars = {k.lower(): v.value.strip() for k, v in node.items() if isinstance(v, Text)}
        titles = [scalars[key] for key in _NAME_KEYS if key in scalars]
        if not any(path) or path[-1] in ("project", "poetry", "package", "metadata"):
            # A name and a version here are the project's own.
            titles = [title for title in titles if self._names.role(title) is not Role.PACKAGE]
        title = next(filter(self._names.role, [*titles, *path[-1:]]), "")
        sources = [scalars[key] for key in _REPOSITORY_KEYS if key in scalars]
        is_upstream = any(map(self._names.is_upstream, sources))
        role = Role.PACKAGE if is_upstream else self._names.role(title)
        hashed = any(map(values.has_digest, scalars.values()))
        for key, child in node.items():
            hits = []
            if role and isinstance(child, Text):
                hits = self._property(key.lower(), child, role, own=is_upstream or not sources)
                hits = [hit._replace(member=self._names.member(title)) for hit in hits]
            for hit in hits or self.node(child, (*path, key)):
                beside = hashed and (role or (hit.is_download and not isinstance(child, dict)))
                yield hit.held(BESIDE_HASH) if beside else hit

    def _property(self, key: str, value: Text, role: Role, own: bool) -> list[Statement]:
        """A key of a mapping that is about the package, or about its version."""
        if role in (Role.VERSION, Role.REF):
            if key in ("description", "help"):
                quoted = value.find(_QUOTED_DEFAULT, 1)
                return [hit for default in quoted for hit in values.bound_to(role, default)]
            return values.bound_to(role, value) if key in _VALUE_KEYS else []
        # `git_tag` is how CMake, and the scripts that imitate it, fetch C++ sources.
        fetches_source = key == "git_tag"
        key = key.removeprefix("git_").removeprefix("git-")
        if role is not Role.PACKAGE or key not in _VERSION_KEYS | _VALUE_KEYS:
            return []
        hits = values.bound_to(role if key in ("version", *_VALUE_KEYS) else Role.REF, value)
        if fetches_source:
            hits = [hit.of_other_code() for hit in hits]
        if own or key == "version":
            return hits
        return [hit.held("it is a tag of another repository") for hit in hits if _is_tag(hit)]


def _is_tag(hit: Statement) -> bool:
    return hit.kind is Kind.PIN and "." in hit.text.value


def _is_recorded(key: str, value: Node) -> bool:
    if key in _RECORD_KEYS:
        return isinstance(value, Text)
    is_data = value.value[:1].isdigit() if isinstance(value, Text) else not isinstance(value, dict)
    return is_data and key.islower() and not _RECORD_WORDS.isdisjoint(words(key))
