"""What a pinned image is built with: its build args, its tag, and its Dockerfile filled in."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import is_commit
from pants_flashinfer.core.generate.variables import variables
from pants_flashinfer.core.model.cuda import CUDA_TAG, Cuda
from pants_flashinfer.core.model.gpus import cuda_for
from pants_flashinfer.core.model.project import BuildArg, Locked
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.markers import IGNORE, markers
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.names import Role, names_of
from pants_flashinfer.core.sites.statement import Form, Kind
from pants_flashinfer.core.sites.syntax.docker_instructions import assignments, instructions
from pants_flashinfer.core.workspace import edits
from pants_flashinfer.core.workspace.edits import Edit


def default_tag(locked: Locked, cuda: Cuda | None) -> str:
    commit = f"g{locked.commit[:9]}" if locked.commit else ""
    parts = str(locked.version), commit, cuda.name if cuda else ""
    return re.sub(r"[^\w.-]", "_", "-".join(filter(None, parts)))


def _arguments(source: Source) -> Iterator[tuple[Text, Text | None]]:
    for keyword, arguments in instructions(Text(source.text)):
        if keyword == "ARG":
            yield from assignments(arguments)


def _ignored_arguments(source: Source) -> set[str]:
    """A build arg would override an ARG in every stage, so one marker covers them all."""
    lines = [each.code for each in markers(source) if each.is_proper and each.what == IGNORE]
    return {
        name.value
        for name, _ in _arguments(source)
        if any(line.start <= name.start < line.end for line in lines)
    }


def build_args(pins: Sequence[Locked], cuda: Cuda | None, data: bytes) -> dict[str, str]:
    """The variables and any ARG that names the version, each as its default spells it."""
    standard = variables(pins, cuda)
    source = Source(data)
    ignored = _ignored_arguments(source)
    result = {name: value for name, value in standard.items() if name not in ignored}
    respelled = set()
    for name, default in _arguments(source):
        if name.value in respelled or name.value in ignored:
            continue
        text = default.unquoted() if default else Text("")
        spellings = (_spell_version(name.value, text, locked, cuda) for locked in pins)
        value = next(filter(None, spellings), "")
        if not value and cuda and name.value in standard:
            value = _spell_cuda(name.value, text.value, standard[name.value])
        if value:
            result[name.value] = value
            respelled.add(name.value)
    return result


def _spell_version(name: str, default: Text, locked: Locked, cuda: Cuda | None) -> str:
    role = names_of(locked.pin.family).role(name)
    if role not in (Role.VERSION, Role.REF):
        return ""
    statements = values.bound_to(role, default, reasons.NAMED.about(name))
    if not statements or statements[0].kind is not Kind.PIN or "$" in default.value:
        return ""
    each = statements[0]
    if is_commit(each.text.value) and not locked.commit and not name.endswith("_GIT_REF"):
        return ""
    is_ref = each.form is Form.REF or (role is Role.REF and locked.commit)
    before = default.value[: each.text.start - default.start]
    after = default.value[each.text.end - default.start :]
    after = re.sub(CUDA_TAG, cuda_for(locked, cuda).tag, after) if cuda else after
    return before + (locked.git_ref if is_ref else str(locked.version)) + after


def _spell_cuda(name: str, default: str, value: str) -> str:
    if name == "CUDA_VERSION" and re.fullmatch(r"\d+\.\d+", default):
        return ".".join(value.split(".")[:2])
    return value.removeprefix("cu") if name.endswith("_CUDA_TAG") and default.isdigit() else ""


def is_mirror(argument: BuildArg, ours: Mapping[str, str]) -> bool:
    """Another host for the same index does not contradict the lock."""
    own_tag = ours[argument.name].rpartition("/")[2]
    tags = re.findall(CUDA_TAG, argument.value)
    return argument.name.endswith("_INDEX_URL") and all(tag == own_tag for tag in tags)


def fill(data: bytes, arguments: Mapping[str, str]) -> bytes:
    """The Dockerfile with `arguments` as the defaults of its ARGs."""
    source = Source(data)
    changes = []
    for name, default in _arguments(source):
        if name.value in arguments:
            value = arguments[name.value]
            if not re.fullmatch(r"[\w./:@+=,-]+", value) or (default and '"' in default.value):
                value = '"{}"'.format(re.sub(r'([\\"$])', r"\\\1", value))
            old = Text("", name.end) if default is None else default
            changes.append(Edit.of(data, source, old, f"={value}" if default is None else value))
    return edits.apply("the Dockerfile", data, changes)
