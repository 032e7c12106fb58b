"""The targets that generate a file."""

from __future__ import annotations

import posixpath

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.declarations.target import DeclaredTarget
from pants_flashinfer.core.model.cuda import parse_cuda
from pants_flashinfer.core.model.project import Output, OutputKind

KINDS: dict[str, OutputKind] = {
    "pin_env_file": "env",
    "pin_python_module": "python",
    "pin_template": "template",
}


def make_output(target: DeclaredTarget) -> Output:
    kind = KINDS[target.alias]
    with target.checking("pin"):
        if not target.pins or (kind == "python" and len(target.pins) > 1):
            raise PinError("give it one pin")
    version, tag = target.fields.get("cuda"), target.fields.get("cuda_tag")
    with target.checking("cuda"):
        cuda = parse_cuda(version or "", tag) if version or tag else None
    return Output(
        address=target.address,
        place=target.place,
        kind=kind,
        path=_path(target, kind),
        pins=target.pins,
        checked_in=bool(target.fields.get("checked_in")),
        cuda=cuda,
        template=target.fields.get("template") or "",
    )


def _path(target: DeclaredTarget, kind: OutputKind) -> str:
    given = target.fields.get("generate_to") or ""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(target.place.path), given))
    with target.checking("generate_to"):
        if {"", "..", ".git"} & set(path.split("/")):
            raise PinError(f"`{given}` is outside the build root. Give a path inside it")
        if posixpath.basename(given) in ("", ".", ".."):
            raise PinError(f"`{given}` is a folder. Give the name of a file")
        if kind == "python" and not path.endswith(".py"):
            raise PinError(f"`{given}` must end in .py")
    return path
