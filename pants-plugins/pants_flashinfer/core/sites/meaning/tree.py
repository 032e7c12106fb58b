"""What nested keys and values say about the version, whichever format they came from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Union

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.base.versions import NIGHTLY_TAG, WHOLE_VERSION, is_commit
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import evidence, leads, prose, values, vocabulary
from pants_flashinfer.core.sites.meaning.checkouts import joined
from pants_flashinfer.core.sites.meaning.digests import has_digest
from pants_flashinfer.core.sites.meaning.evidence import Document, Keys
from pants_flashinfer.core.sites.meaning.names import Names, Role, Subject
from pants_flashinfer.core.sites.meaning.shell import Shell, Trust
from pants_flashinfer.core.sites.statement import Kind, Statement, cleared, not_live
from pants_flashinfer.core.sites.syntax.numbers import HAS_NUMBER

Node = Union[Text, "list[Node]", "dict[str, Node]", None]

DEEPEST = 100
TOO_DEEP = f"it nests more than {DEEPEST} deep"

_VALUE_KEYS = {"default", "value", "default_value", "defaultvalue"}
_NAME_KEYS = ("name", "key", "package", "pkg")
_REPOSITORY_KEYS = (
    *("git", "repo", "repository", "remote", "url"),
    *("git_repository", "git_url", "github_repository"),
)
_REF_KEYS = {"ref", "tag", "rev", "revision", "commit", "branch"}
_VERSION_KEYS = {"version", "ver", *_REF_KEYS, *_VALUE_KEYS}
# Beside one of these, a version is that of a service or a chart.
_DEPLOYMENT_KEYS = {"image", "chart", "appversion"}
_PROJECT_TABLES = ("project", "poetry", "package", "metadata", "workspace", "setup()")
_QUOTED_DEFAULT = regex(
    rf"(?i:default(?:s to| is|:|=)?)\s{{0,9}}[`'\"]?"
    rf"({NIGHTLY_TAG}|v?{WHOLE_VERSION}|[0-9a-f]{{40}})"
)


def read(node: Node, names: Names, document: Document) -> Iterator[Statement]:
    walk = _Walk(names, document)
    yield from walk.node(node, ())
    yield from walk.shell.checkouts.floating()


def _summary(node: Node) -> tuple[str, bool]:
    """All the keys and strings in a node in lower case, and whether one of them is of note."""
    known = _summaries()
    if id(node) not in known:
        if isinstance(node, Text):
            summary = node.value.lower(), leads.is_of_note(node.value)
        else:
            children = node.values() if isinstance(node, dict) else node or ()
            texts, notes = zip(("", False), *map(_summary, children))
            keys = " ".join(node) if isinstance(node, dict) else ""
            summary = " ".join([keys.lower(), *texts]), any(notes) or leads.is_of_note(keys)
        # The node is kept too, so that no other can get its id.
        known[id(node)] = node, summary
    return known[id(node)][1]


@once_per_file
def _summaries() -> dict[int, tuple[Node, tuple[str, bool]]]:
    return {}


class _Walk:
    def __init__(self, names: Names, document: Document) -> None:
        self._names = names
        self._document = document
        self.shell = Shell(names, Trust.VALUE)

    def node(self, node: Node, keys: Keys, depth: int = 0) -> Iterator[Statement]:
        if depth > DEEPEST:
            raise Unreadable(TOO_DEEP)
        if not self._matters(node, keys):
            return
        if isinstance(node, Text):
            yield from self._scalar(node, keys)
        elif isinstance(node, dict):
            found = self._mapping(node, keys, depth)
            if evidence.is_record(node, keys, self._document):
                found = (each.doubted(reasons.RECORD) for each in found)
            yield from found
        elif node:
            yield from self._list(node, keys, depth)

    def _matters(self, node: Node, keys: Keys) -> bool:
        """Most of a document is about something else, and is walked once for all packages."""
        (text, is_of_note), clues = _summary(node), self._names.clues
        if is_of_note or any(map(text.__contains__, clues)):
            return True
        return any(map(" ".join(keys).lower().__contains__, clues))

    def _list(self, items: list[Node], keys: Keys, depth: int) -> Iterator[Statement]:
        strings = [item for item in items if isinstance(item, Text)]
        if any(string.value == "install" for string in strings):
            keys = (*keys, "install()")  # It is a command's arguments.
        has_several = len({string.value for string in strings}) > 1
        for item in items:
            for each in self.node(item, keys, depth + 1):
                is_choice = has_several and isinstance(item, Text) and keys and each.variable
                if is_choice and self._names.role(keys[-1]):
                    each = each.doubted(reasons.ONE_OF_SEVERAL)
                yield each

    def _scalar(self, text: Text, keys: Keys) -> list[Statement]:
        names, key = self._names, keys[-1] if keys else ""
        if not evidence.is_call(key) and (found := values.binding(key, text, names)):
            return evidence.weigh_key(found, keys, self._document)
        is_one_line = "\n" not in text.value.strip()
        is_named = names.mentioned_in(text.value)
        if is_named and is_one_line:
            can_float = evidence.is_installed(keys)
            found = values.installed(text, names) if can_float else values.requirement(text, names)
            if found:
                return evidence.weigh_keys_above(found, keys, self._document)
        is_title = key == "name" and not any(map(evidence.is_call, keys))
        if " " in text.value.strip() and (prose.is_prose_name(key) or is_title):
            return [not_live(text, reasons.PROSE)]
        if is_named or text.value.startswith("cd ") or "git " in text.value:
            return evidence.weigh_keys_above(
                self.shell.read(text), keys, self._document, is_command=True
            )
        if not HAS_NUMBER.search(text.value):
            return []
        if prose.is_sentence(text.value):
            return [not_live(text, reasons.PROSE)]
        if " " not in text.value and names.subject(key) is Subject.ANOTHER_THING:
            return [cleared(text, reasons.ANOTHER_THING.about(key))]
        return self.shell.read(text) if " " in text.value else []

    def _mapping(self, node: dict[str, Node], keys: Keys, depth: int) -> Iterator[Statement]:
        table = _Table(node, keys, self._names, self._document)
        for key, child in node.items():
            self._start_shell(table, keys)
            found = self._property(table, key, child) if isinstance(child, Text) else []
            yield from found or self.node(child, (*keys, key) if key else keys, depth + 1)

    def _start_shell(self, table: _Table, keys: Keys) -> None:
        """Each CI step starts in a fresh folder, and each job on a fresh machine."""
        checkouts = self.shell.checkouts
        checkouts.folder = joined(".", table.strings.get("working-directory", "."))
        if keys in ((), ("jobs",)):
            checkouts.clones.clear()
        if table.is_upstream and "path" in table.strings:
            checkouts.clones[joined(".", table.strings["path"])] = self._names.upstream

    def _property(self, table: _Table, key: str, value: Text) -> list[Statement]:
        """What a string says because of the table that it is in."""
        lower = key.lower()
        bare = lower.removeprefix("git_").removeprefix("git-")
        if table.role in (Role.VERSION, Role.REF):
            found = _value_of_variable(table, table.role, lower, value)
        elif table.role is Role.PACKAGE and bare in _VERSION_KEYS:
            found = _version_of_package(table, bare, value)
            if lower == "git_tag":
                # This is how CMake, and the scripts that imitate it, fetch C++ sources.
                found = [each.of_other_code() for each in found]
        elif table.other_subject and bare in _VERSION_KEYS:
            return [cleared(value, table.other_subject)]
        elif table.lists_packages and _is_another_package(key, value, self._names):
            return [cleared(value, reasons.ANOTHER_PACKAGE.about(key))]
        else:
            return []
        member, variable = self._names.member(table.title), "_".join(vocabulary.words(table.title))
        found = [each._replace(member=member, variable=variable) for each in found]
        if any(map(has_digest, table.strings.values())):
            return [each.held(reasons.BESIDE_HASH) for each in found]
        if table.is_upstream:
            return found
        return evidence.weigh_key(found, table.keys_to_title, self._document)


class _Table:
    """What a mapping is about, going by its key and by its own `name` and `repository`."""

    def __init__(self, node: dict[str, Node], keys: Keys, names: Names, document: Document) -> None:
        self._names = names
        self.strings = {k.lower(): v.value.strip() for k, v in node.items() if isinstance(v, Text)}
        self.is_deployment = any(key.lower() in _DEPLOYMENT_KEYS for key in node)
        own_names = [self.strings[key] for key in _NAME_KEYS if key in self.strings]
        self._is_project = keys[-1] in _PROJECT_TABLES if keys else bool(own_names)
        self._is_project |= not keys and document is Document.OTHER_ECOSYSTEM
        self._is_project &= document is not Document.DATA
        if self._is_project:
            own_names = [name for name in own_names if names.role(name) is not Role.PACKAGE]
        above = [key for key in keys if key != evidence.DICT][-1:]
        titles = [*own_names, *(key for key in above if not evidence.is_call(key))]
        self.title = next(filter(names.role, titles), titles[0] if titles else "")
        self.keys_to_title = (*keys, self.title) if self.title in own_names else keys
        if self.keys_to_title[-1:] == (evidence.DICT,):
            self.keys_to_title = keys[:-1]
        self.sources = [self.strings[key] for key in _REPOSITORY_KEYS if key in self.strings]
        self.is_upstream = any(map(names.is_upstream, self.sources))
        self.role = Role.PACKAGE if self.is_upstream else names.role(self.title)
        self.lists_packages = evidence.lists_dependencies(keys) or any(map(names.member, node))

    @property
    def other_subject(self) -> reasons.Reason | None:
        """Whose version a `version` key here is, if the table says that it is not ours."""
        if self._is_project:
            return reasons.ANOTHER_THING.about("the project itself")
        if any(map(self._names.mentioned_in, self.strings.values())):
            return None
        subject = self._names.subject(self.title)
        if subject is Subject.ANOTHER_RELEASE:
            return reasons.ANOTHER_RELEASE.about(self.title)
        is_label = self.title in vocabulary.VARIABLES or self.title in ("with", "matrix", "include")
        if subject is Subject.ANOTHER_THING or (subject is Subject.UNKNOWN and not is_label):
            return reasons.ANOTHER_THING.about(self.title)
        if self.sources and "$" not in self.sources[0]:
            return reasons.ANOTHER_THING.about("another repository")
        return None


def _value_of_variable(table: _Table, role: Role, key: str, value: Text) -> list[Statement]:
    reason = reasons.NAMED.about(table.title)
    if key in ("description", "help"):
        defaults = value.find(_QUOTED_DEFAULT, 1)
        found = [each for default in defaults for each in values.bound_to(role, default, reason)]
        return [*found, not_live(value, reasons.PROSE)]
    return values.bound_to(role, value, reason) if key in _VALUE_KEYS else []


def _version_of_package(table: _Table, key: str, value: Text) -> list[Statement]:
    is_ref = key in _REF_KEYS or key == "ver"
    reason = reasons.CHECKED_OUT if table.is_upstream else reasons.NAMED.about(table.title)
    found = values.bound_to(Role.REF if is_ref else Role.PACKAGE, value, reason)
    if table.is_upstream:
        return found
    if table.sources and is_ref:
        tags = [each for each in found if not is_commit(each.text.value)]
        return [each.held(reasons.OTHER_REPOSITORY) for each in tags]
    is_chart = any(not source.endswith((".git", "/simple")) for source in table.sources)
    if table.is_deployment or is_chart or key == "tag":
        # An image or a chart may share the package's name and count its own releases.
        return [each.doubted(reasons.BARE_KEY) for each in found if each.kind is not Kind.BOUND]
    return found


def _is_another_package(key: str, value: Text, names: Names) -> bool:
    is_range = re.match(r"[=<>~^!]*\s*v?\d", value.value)
    return bool(is_range) and names.subject(key) is Subject.UNKNOWN and not key.isupper()
