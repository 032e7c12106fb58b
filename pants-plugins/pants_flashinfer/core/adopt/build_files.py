"""Which BUILD files are not Pants's, and which one a new pin goes in."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence

from pants_flashinfer.core.base import globs
from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.source import Source, Text, Unreadable
from pants_flashinfer.core.bump.build_file import dict_lines, list_lines, literal
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.sites.syntax.python_strings import Module
from pants_flashinfer.core.workspace.files import Change, read
from pants_flashinfer.core.workspace.listing import list_files, submodules

_BAZEL = re.compile(
    rb"(?m)^(?:load|package|licenses|exports_files|cc_\w+|py_\w+|filegroup|genrule|alias|config_setting)\("
)
_NOT_PANTS = (".bazel", ".md", ".rst", ".txt", ".gn", ".sh")


def foreign_paths(project: Project, seen: Mapping[str, bytes], targets_load: bool) -> list[str]:
    """Globs for `build_ignore`. `seen` has every file that Pants takes for a BUILD file.

    A submodule is named whether or not it is checked out here, unless Pants is in use already.
    """
    own = set(list_files(project.git, project.unsearched))
    folders = [folder for folder in submodules(project.root) if not (targets_load and seen)]
    files = []
    for path, data in () if targets_load else sorted(seen.items()):
        if any(path.startswith(f"{folder}/") for folder in folders):
            continue
        if path not in own and "/" in path:
            folders.append(_outermost_unlisted(path, own))
        elif path.endswith(_NOT_PANTS) or _BAZEL.search(data) or not _is_python(data):
            files.append(path)
    return [
        *(f"/{globs.escape(each)}/**" for each in folders),
        *(f"/{globs.escape(each)}" for each in files),
    ]


def _outermost_unlisted(path: str, listed: Collection[str]) -> str:
    """The widest folder above `path` in which git lists nothing."""
    folder = posixpath.dirname(path)
    while (parent := posixpath.dirname(folder)) and not any(
        p.startswith(f"{parent}/") for p in listed
    ):
        folder = parent
    return folder


def _is_python(data: bytes) -> bool:
    try:
        Module(Text(Source(data).text))
    except (Unreadable, RecursionError, ValueError):
        return False
    return True


def target_text(alias: str, fields: Mapping[str, object]) -> str:
    """Laid out as Black and ruff would leave it."""
    lines = []
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            own = dict_lines(name, value)
        elif isinstance(value, list) and value:
            own = list_lines(f"{name}=", value, depth=1)
        elif value:
            own = [f"{name}={literal(value)}"]
        else:
            continue
        lines += [*own[:-1], f"{own[-1]},"]
    return "\n".join([f"{alias}(", *(f"    {line}" for line in lines), ")", ""])


def appended_to_root(
    project: Project, patterns: Sequence[str], ignored: Collection[str], target: str
) -> Change:
    present = os.listdir(project.root)
    # On macOS a `build/` folder, present or yet to be made, takes the name `BUILD` too.
    folded = {name.lower() for name in present}
    if project.git.ignores("build/"):
        folded.add("build")
    names = [pattern.replace("*", "pants") for pattern in patterns]
    own = [
        name
        for name in names
        if name in present
        and f"/{name}" not in ignored
        and os.path.isfile(os.path.join(project.root, name))
    ]
    free = [name for name in names if name.lower() not in folded and not project.git.ignores(name)]
    if not own and not free:
        raise PinError('no BUILD file can go in the root. Add "BUILD.pants" to `build_patterns`.')
    path = (own or free)[0]
    return appended(project.root, path, target)


def appended(root: str, path: str, text: str) -> Change:
    """The file with a blank line and `text` at its end, in its own line endings."""
    before = read(root, path)
    newline = b"\r\n" if b"\r\n" in (before or b"") else b"\n"
    gap = b"" if not before else newline if before.endswith(b"\n") else newline * 2
    return Change(path, before, (before or b"") + gap + text.encode().replace(b"\n", newline))
