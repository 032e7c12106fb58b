"""Chooses a file's reader from its path. A file with none holds only mentions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites.formats import (
    cmake,
    data_files,
    dockerfile,
    documents,
    foreign,
    hcl,
    line_files,
    python,
)
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.names import Names, Role
from pants_flashinfer.core.sites.meaning.shell import Shell
from pants_flashinfer.core.sites.statement import Statement

Reader = Callable[[Text, Names], Iterable[Statement]]


def _read_shell(text: Text, names: Names) -> Iterable[Statement]:
    return Shell(names).read(text)


def _read_yaml(text: Text, names: Names) -> Iterable[Statement]:
    # Imported here, because PyYAML would add to every start of Pants.
    from pants_flashinfer.core.sites.formats import yaml_file

    return yaml_file.read(text, names)


# History, test data and other people's code. Matched against the lower-case path.
_NOT_LIVE = re.compile(
    r"(?:^|/)(?:test_?data|fixtures?|goldens?|_*snapshots?_*|blogs?|_?posts|changelogs?(?:\.d)?|"
    r"release[-_]?notes|releasenotes|versioned_docs|node_modules|site-packages|issue_template)/"
    r"|(?:^|/)(?:change[-_]?log|changes|history|news|releases?(?:[-_]?notes)?|whats[-_]?new|"
    r"migrat\w+|upgrading)[^/]*\.(?:mdx?|rst|txt)$"
    r"|(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$"
    r"|(?:^|/)tests?/(?:[^/]+/)*(?:data|resources|assets)/"
    r"|\.(?:patch|diff|orig|rej|bak|log|dockerignore)$"
)
_ATTRIBUTIONS = re.compile(r"attribution|notice|third.?party.?(?:licen|soft)|credits|licen[sc]es")
_REQUIREMENTS = re.compile(r"(?:^|[/_.-])(?:req(?:uirement)?s?|constraints?|overrides?)[/_.-]")

_BY_EXTENSION: dict[str, Reader] = {
    extension: reader
    for extensions, reader in (
        ("py bzl bazel", python.read),
        ("toml", data_files.read_toml),
        ("json jsonc", data_files.read_json),
        ("yaml yml", _read_yaml),
        ("sh bash zsh ksh bats def sbatch slurm", _read_shell),
        ("env envrc cfg ini conf properties mk make just ps1 bat cmd", line_files.read_settings),
        ("cmake", cmake.read),
        ("hcl tf tfvars", hcl.read),
        ("md mdx markdown", documents.read_markdown),
        ("rst", documents.read_rst),
    )
    for extension in extensions.split()
}
_BY_NAME: dict[str, Reader] = {
    part: reader
    for parts, reader in (
        ("dockerfile containerfile earthfile", dockerfile.read),
        ("makefile gnumakefile justfile env", line_files.read_settings),
        ("cmakelists", cmake.read),
        ("pipfile", data_files.read_toml),
    )
    for part in parts.split()
}
_TEMPLATE_SUFFIX = re.compile(r"\.(?:in|j2|jinja2?|tmpl|tpl|template|example|sample)$")


def reader_for(path: str, start_of_text: str = "") -> Reader | None:
    lower = path.lower()
    file = lower.rpartition("/")[2]
    if _NOT_LIVE.search(lower):
        return None
    if file in foreign.COMMANDS:
        return partial(foreign.read_lock, path=path)
    file = _TEMPLATE_SUFFIX.sub("", file)
    extension = file.rpartition(".")[2] if "." in file else ""
    if extension in ("md", "rst", "txt", "") and _ATTRIBUTIONS.search(file):
        return documents.read_attributions
    if re.search(r"(?:^|/)(?:BUILD(?:\.pants)?|WORKSPACE)$", path):
        return python.read
    if extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    for part in re.split(r"[._-]", file):
        if part in _BY_NAME and (extension != "txt" or part == "cmakelists"):
            return _BY_NAME[part]
    if shebang := re.match(r"#!.*\b(?:(python)|(?:ba|z|da)?sh\b)", start_of_text):
        return python.read if shebang[1] else _read_shell
    if extension in ("txt", "pip", "") and _REQUIREMENTS.search(lower):
        return line_files.read_requirements
    if extension == "txt" or lower.endswith(".in"):
        return line_files.read_if_requirements
    return None


def read_version_file(path: str, text: Text, names: Names) -> list[Statement]:
    """A file such as `.flashinfer-version`, whose name is the key and whose text is the value."""
    role = names.role(path.rpartition("/")[2].removesuffix(".txt"))
    if role in (Role.PACKAGE, Role.VERSION, Role.REF) and not _NOT_LIVE.search(path.lower()):
        return values.bound_to(role, text)
    return []
