"""Follows `git clone`, `cd` and `git checkout` to tell which repository a ref belongs to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.names import Names, Role, repository_key
from pants_flashinfer.core.sites.statement import Form, Kind, Statement, cleared, not_live

_NAMES_A_NEW_BRANCH = regex(r"-b|--branch|-B|-c")
_TAKES_VALUE = regex(r"-[bcjo]|--(?:branch|depth|origin|jobs|config|filter|reference)")
_MOVES_TO_A_REF = ("checkout", "switch", "reset", "fetch")
_ABSOLUTE = ("/", "$", "~")


@lru_cache(maxsize=256)
def joined(folder: str, path: str) -> str:
    """`path` as seen from `folder`. A variable at its start is taken for an absolute path."""
    path = re.sub(r"""["']|(?<=\$)\{|(?<=\w)\}""", "", path.strip())
    return posixpath.normpath(path if path.startswith(_ABSOLUTE) else posixpath.join(folder, path))


class Checkouts:
    """The clones of one machine, and a shell's current folder on it."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.folder = "."
        # The URL that each folder was cloned from.
        self.clones: dict[str, str] = {}
        self._earlier_folders: list[str] = []
        # Clones of upstream that have not been moved to a tag or a commit, by folder.
        self._floating: dict[str, Text] = {}

    def change_folder(self, verb: str, path: str) -> None:
        """Follow `cd`, `pushd` or `popd`."""
        if verb == "popd" or path == "-":
            self.folder = self._earlier_folders.pop() if self._earlier_folders else "."
        else:
            self._earlier_folders.append(self.folder)
            self.folder = joined(self.folder, path)

    def floating(self) -> list[Statement]:
        """A warning for each clone that was left at a branch. Call it after the last command."""
        return [
            Statement(Text("", url.start), reasons.NO_REF, Kind.FLOATING)
            for url in self._floating.values()
        ]

    def git(self, arguments: Sequence[Text]) -> list[Statement]:
        """What the arguments of one `git` command state."""
        folder = self.folder
        arguments = [argument.unquoted() for argument in arguments]
        while len(arguments) > 1 and arguments[0].value in ("-C", "-c"):
            if arguments[0].value == "-C":
                folder = joined(folder, arguments[1].value)
            arguments = arguments[2:]
        verb = arguments[0].value if arguments else ""
        if verb == "clone":
            return self._clone(folder, arguments[1:])
        if verb == "commit":
            return [not_live(argument, reasons.MESSAGE) for argument in arguments]
        if verb == "remote" and len(arguments) > 3:
            self.clones[folder] = arguments[-1].value
        if verb not in _MOVES_TO_A_REF:
            return []
        refs = [
            argument
            for before, argument in zip(arguments, arguments[1:])
            if not _NAMES_A_NEW_BRANCH.fullmatch(before.value)
        ]
        return self._checkout(folder, refs)

    def _checkout(self, folder: str, refs: Sequence[Text]) -> list[Statement]:
        upstream_name = posixpath.basename(self._names.upstream)
        is_fixed = any(not values.is_branch(ref.value) or "HEAD" in ref.value for ref in refs)
        if folder in self.clones:
            url = self.clones[folder]
        elif upstream_name and posixpath.basename(folder).lower() == upstream_name:
            url = self._names.upstream  # A submodule, or a clone that another file makes.
        elif self._floating and is_fixed:
            self._floating.clear()
            return [each.doubted(reasons.UNKNOWN_CHECKOUT) for ref in refs for each in _tag(ref)]
        else:
            return []
        if is_fixed and self._names.is_upstream(url):
            # With no such clone, the same one was reached by another path.
            for fixed in [folder] if folder in self.clones else list(self._floating):
                self._floating.pop(fixed, None)
        return self._refs_of(url, refs)

    def _refs_of(self, url: str, refs: Sequence[Text]) -> list[Statement]:
        if self._names.is_upstream(url):
            return [each for ref in refs for each in _ref(ref)]
        name = posixpath.basename(repository_key(url))
        if self._names.member(name):
            return [each.held(reasons.OTHER_REPOSITORY) for ref in refs for each in _tag(ref)]
        if "$" in name:
            return []
        return [cleared(ref, reasons.ANOTHER_THING.about(name)) for ref in refs]

    def _clone(self, folder: str, arguments: Sequence[Text]) -> list[Statement]:
        branches, positional = [], []
        for before, argument in zip([Text(""), *arguments], arguments):
            if before.value in ("-b", "--branch"):
                branches.append(argument)
            elif argument.value.startswith("--branch="):
                branches.append(argument.cut(len("--branch=")).unquoted())
            elif not argument.value.startswith("-") and not _TAKES_VALUE.fullmatch(before.value):
                positional.append(argument)
        if not positional:
            return []
        url = positional[0]
        if len(positional) > 1:
            name = positional[1].value
        elif self._names.is_upstream(url.value):
            name = posixpath.basename(self._names.upstream)
        else:
            name = posixpath.basename(url.value.rstrip("/")).removesuffix(".git")
        destination = joined(folder, name)
        self.clones[destination] = url.value
        if self._names.is_upstream(url.value) and all(values.is_branch(b.value) for b in branches):
            self._floating[destination] = url
        # `--branch` takes a tag, but not a commit.
        return [each._replace(form=Form.TAG) for each in self._refs_of(url.value, branches)]


def _ref(argument: Text) -> list[Statement]:
    prefix = re.match(r"(?:refs/)?tags/", argument.value)
    ref = argument.cut(prefix.end() if prefix else 0)
    found = values.bound_to(Role.REF, ref, reasons.CHECKED_OUT)
    return [each for each in found if each.form is Form.REF]


def _tag(argument: Text) -> list[Statement]:
    return [each for each in _ref(argument) if "." in each.text.value]
