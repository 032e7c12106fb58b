"""Chooses a file's reader, from its name or its first lines."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.formats import foreign_locks, line_files
from pants_flashinfer.core.sites.meaning import leads, values
from pants_flashinfer.core.sites.meaning.evidence import Document
from pants_flashinfer.core.sites.meaning.names import STATES_VERSION, Names
from pants_flashinfer.core.sites.meaning.shell import read_script
from pants_flashinfer.core.sites.statement import Statement, cleared
from pants_flashinfer.core.sites.syntax import comments, markdown


class Format(NamedTuple):
    read: Callable[[Text, Names], Iterable[Statement]]
    comments: re.Pattern[str] | None
    # Whether only another tool may edit the file.
    is_lock: bool = False
    # A quick test for all that `read` can find beyond the versions in view.
    may_state: Callable[[str, Names], bool] = leads.has_a_key
    # Whether the name must stand near a version or an install, as in code and in documents.
    needs_lead: bool = False
    # The text that quick tests look at. Versions that are plainly not live are broken up.
    perhaps_live: Callable[[str], str] = str


def _loaded_late(name: str) -> Callable[..., Any]:
    """A function of `formats/`. A check after one edit loads one reader, and not a dozen."""
    module, _, function = name.partition(".")
    path = f"pants_flashinfer.core.sites.formats.{module}"
    return lambda *given, **named: getattr(import_module(path), function)(*given, **named)


_code = partial(Format, may_state=leads.has_any, needs_lead=True)
PYTHON = _code(_loaded_late("python.read"), comments.HASH)
UNKNOWN = _code(_loaded_late("unknown.read"), comments.ANY)
_C_LIKE = _code(_loaded_late("unknown.read"), comments.SLASHES)
_SHELL = Format(read_script, comments.HASH)
_SETTINGS = Format(line_files.read_settings, comments.SETTINGS)
_REQUIREMENTS = Format(line_files.read_requirements, comments.HASH)
_CMAKE = Format(_loaded_late("cmake.read"), comments.CMAKE)
_NOTICES = Format(_loaded_late("documents.read_attributions"), None, may_state=lambda *_: True)

_BY_EXTENSION = {
    extension: format
    for extensions, format in (
        ("py pyi bzl bazel", PYTHON),
        ("sh bash zsh ksh bats def sbatch slurm", _SHELL),
        ("env envrc cfg ini conf properties mk make just ps1 bat cmd", _SETTINGS),
        ("cmake", _CMAKE),
        ("hcl tf tfvars", Format(_loaded_late("hcl.read"), comments.HASH_OR_SLASHES)),
        (
            "md mdx markdown",
            Format(
                _loaded_late("documents.read_markdown"),
                None,
                may_state=_loaded_late("documents.may_state"),
                needs_lead=True,
                perhaps_live=markdown.without_dots_in_prose,
            ),
        ),
        ("rst", Format(_loaded_late("documents.read_rst"), None)),
        ("ipynb", Format(_loaded_late("notebook.read"), None)),
        ("c cc cpp cu cuh h hpp go rs java kt js jsx ts tsx groovy gradle", _C_LIKE),
    )
    for extension in extensions.split()
}
_BY_PART_OF_NAME = {
    part: format
    for parts, format in (
        (
            "dockerfile containerfile earthfile",
            Format(_loaded_late("dockerfile.read"), comments.HASH),
        ),
        ("makefile gnumakefile justfile env", _SETTINGS),
    )
    for part in parts.split()
}
_DATA_READERS = {
    "toml": (_loaded_late("json_toml.read_toml"), comments.HASH),
    "json": (_loaded_late("json_toml.read_json"), comments.SLASHES),
    "jsonc": (_loaded_late("json_toml.read_json"), comments.SLASHES),
    "yaml": (_loaded_late("yaml_file.read"), comments.HASH),
    "yml": (_loaded_late("yaml_file.read"), comments.HASH),
}

# Data files whose keys some tool acts on. Others are known by their top-level keys.
_CI_FILE = (
    r"(?:^|/)\.(?:github|gitlab|buildkite|circleci|ci|azure|travis|drone)[^/]*(?:/.*)?\.ya?ml"
)
_MANIFEST_NAME = (
    r"(?:^|/)(?:(?:pyproject|pixi|pants|uv|hatch|tox|\.?mise)[^/]*\.toml|pipfile"
    r"|(?:[^/]*compose|values|environment|conda|meta|recipe|action|cog)(?:[-._][^/]*)?\.ya?ml"
    r"|(?:\.?devcontainer|docker-bake[^/]*)\.json)"
)
_ANSIBLE_VARIABLES = r"(?:^|/)(?:group_vars|host_vars|roles)/.*\.ya?ml"
_MANIFEST = regex(f"(?:{_CI_FILE}|{_MANIFEST_NAME}|{_ANSIBLE_VARIABLES})$")
_OTHER_ECOSYSTEM = {"cargo.toml", "package.json", "chart.yaml", "composer.json", "pubspec.yaml"}
_OTHER_ECOSYSTEM |= {"project.toml", "deno.json", "vcpkg.json", "helmfile.yaml"}
_OTHER_ECOSYSTEMS_LOCKS = {"cargo.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock"}
_OTHER_ECOSYSTEMS_LOCKS |= {"chart.lock", "go.mod", "go.sum", "gemfile.lock"}

_ATTRIBUTIONS = regex(r"attribution|notice|third.?party.?(?:licen|soft)|credits|licen[sc]es")
_NAMED_REQUIREMENTS = regex(r"(?:^|[/_.-])(?:req(?:uirement)?s?|constraints?|overrides?)[/_.-]")
_BUILD_FILE = regex(r"(?:^|/)(?:BUILD(?:\.pants)?|WORKSPACE)$")
_SHEBANG = regex(r"#!.*\b(?:(?P<python>python)|(?:ba|z|da)?sh\b)")
_TEMPLATE_SUFFIX = regex(r"\.(?:in|j2|jinja2?|tmpl|tpl|template|example|sample)$")
_LONGEST_VERSION_FILE = 100


@once_per_file
def format_of(path: str, text: Text) -> Format:
    if path.endswith(".py"):
        return PYTHON
    lower = _TEMPLATE_SUFFIX.sub("", path.lower())
    name = lower.rpartition("/")[2]
    extension = name.rpartition(".")[2] if "." in name else ""
    if name in _OTHER_ECOSYSTEMS_LOCKS:
        return Format(lambda all_, _: [cleared(all_, reasons.ANOTHER_ECOSYSTEM)], None, True)
    if extension not in _BY_EXTENSION and foreign_locks.is_lock(name, text.value):
        return Format(partial(foreign_locks.read, file_name=name), None, is_lock=True)
    if extension in ("md", "rst", "txt", "") and _ATTRIBUTIONS.search(name):
        return _NOTICES
    if _BUILD_FILE.search(path):
        return PYTHON
    if name == "cmakelists.txt":
        return _CMAKE
    if extension in _DATA_READERS or name == "pipfile":
        reader, style = _DATA_READERS[extension or "toml"]
        return Format(partial(reader, document=_document(lower, name)), style)
    if extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    for part in re.split(r"[._-]", name) if extension not in ("txt", "dockerignore") else ():
        if part in _BY_PART_OF_NAME:
            return _BY_PART_OF_NAME[part]
    if shebang := _SHEBANG.match(text.value[:100]):
        return PYTHON if shebang["python"] else _SHELL
    if extension in ("txt", "pip", "") and _NAMED_REQUIREMENTS.search(path.lower()):
        return _REQUIREMENTS
    is_plain_text = extension == "txt" or path.endswith(".in")
    return _REQUIREMENTS if is_plain_text and line_files.looks_like_requirements(text) else UNKNOWN


def _document(path: str, name: str) -> Document:
    if name in _OTHER_ECOSYSTEM:
        return Document.OTHER_ECOSYSTEM
    return Document.MANIFEST if _MANIFEST.search(path) else Document.DATA


def read_version_file(path: str, text: Text, names: Names) -> list[Statement]:
    """A file such as `.flashinfer-version`, whose name is the key and whose text is the value."""
    if len(text.value) > _LONGEST_VERSION_FILE:
        return []
    name = path.rpartition("/")[2].removesuffix(".txt")
    role = names.role(name)
    return values.bound_to(role, text, reasons.NAMED.about(name)) if role in STATES_VERSION else []
