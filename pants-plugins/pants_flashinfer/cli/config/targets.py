"""Gives each call in a BUILD file its addresses, as Pants would."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from pants_flashinfer.cli.config import schema
from pants_flashinfer.cli.config.build_files import Call
from pants_flashinfer.cli.config.values import Parametrized
from pants_flashinfer.core.declarations.target import DeclaredTarget


def targets_of(call: Call) -> Iterator[DeclaredTarget]:
    """One for each choice among its `parametrize`d fields."""
    folder = posixpath.dirname(call.place.path)
    plain = address(f":{call.fields.get('name') or posixpath.basename(folder)}", folder)
    choices = {n: v.values for n, v in sorted(call.fields.items()) if isinstance(v, Parametrized)}
    for names in product(*choices.values()):
        chosen = dict(zip(choices, names))
        parameters = ",".join(f"{field}={name}" for field, name in chosen.items())
        fields = {**call.fields, **{field: choices[field][name] for field, name in chosen.items()}}
        if call.alias == "pin_bake_file":
            fields.setdefault("generate_to", "docker-bake.json")
        own = f"{plain}@{parameters}" if parameters else plain
        target = DeclaredTarget(call.alias, own, call.place, fields)
        schema.validate(target)
        pins, images = (
            tuple(address(each, folder) for each in target.strings(field))
            for field in ("pin", "images")
        )
        yield replace(target, pins=pins, images=images)


def address(spec: str, folder: str) -> str:
    """As Pants prints the address that `spec` means in `folder`."""
    plain, at, parameters = spec.partition("@")
    plain, mark, variant = plain.partition("#")
    path, _, name = plain.partition(":")
    if not path or path.startswith(("./", "../")):
        path = posixpath.join(folder, path)
    path = posixpath.normpath(f"/{path.lstrip('/')}")[1:]
    name = "" if name in ("", posixpath.basename(path)) else f":{name}"
    return f"{path or '//'}{name}{mark}{variant}{at}{parameters}"
