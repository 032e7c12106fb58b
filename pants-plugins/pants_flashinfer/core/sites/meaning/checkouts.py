"""Follows `git clone`, `cd` and `git checkout` to tell which repository a ref belongs to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.names import Names, Role, repository_key
from pants_flashinfer.core.sites.statement import Form, Statement

_BRANCH = re.compile(r"-b|--branch|-B|-c")
_TAKES_VALUE = re.compile(r"-[bcjo]|--(?:branch|depth|origin|jobs|config|filter|reference)")


def _folder(path: str) -> str:
    return posixpath.basename(path.strip("'\"").rstrip("/")).lower()


class Checkouts:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._is_upstream = {_folder(names.upstream): True} if names.upstream else {}
        self.folder = ""

    def enter(self, path: str) -> None:
        self.folder = _folder(path)

    def git(self, arguments: Sequence[Text]) -> list[Statement]:
        """The hits in the arguments of one `git` command."""
        folder = self.folder
        arguments = [argument.unquoted() for argument in arguments]
        while len(arguments) > 1 and arguments[0].value in ("-C", "-c"):
            folder = _folder(arguments[1].value) if arguments[0].value == "-C" else folder
            arguments = arguments[2:]
        verb = arguments[0].value if arguments else ""
        if verb == "clone":
            return self._clone(arguments[1:])
        if verb == "remote" and len(arguments) > 3:
            self._is_upstream[folder] = self._names.is_upstream(arguments[-1].value)
        if verb not in ("checkout", "switch", "reset", "fetch") or not self._is_upstream.get(
            folder
        ):
            return []
        return [
            hit
            for before, argument in zip(arguments, arguments[1:])
            if not _BRANCH.fullmatch(before.value)
            for hit in _ref(argument)
        ]

    def _clone(self, arguments: Sequence[Text]) -> list[Statement]:
        branches, positional = [], []
        for before, argument in zip([Text(""), *arguments], arguments):
            if before.value in ("-b", "--branch"):
                branches.append(argument)
            elif argument.value.startswith("--branch="):
                branches.append(argument.cut(len("--branch=")))
            elif not argument.value.startswith("-") and not _TAKES_VALUE.fullmatch(before.value):
                positional.append(argument.value)
        if not positional:
            return []
        upstream = self._names.is_upstream(positional[0])
        if positional[1:] == ["."]:
            self._is_upstream[self.folder] = upstream
        elif positional[1:] or "$" not in positional[0]:
            self._is_upstream[_folder((*positional, repository_key(positional[0]))[1])] = upstream
        # `--branch` takes a tag, but not a commit.
        return [hit._replace(form=Form.TAG) for b in branches if upstream for hit in _ref(b)]


def _ref(argument: Text) -> list[Statement]:
    prefix = re.match(r"(?:refs/)?tags/", argument.value)
    hits = values.bound_to(Role.REF, argument.cut(prefix.end() if prefix else 0))
    return [hit for hit in hits if hit.form is Form.REF]
