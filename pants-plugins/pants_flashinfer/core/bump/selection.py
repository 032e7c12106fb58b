"""Which pins a command is about, and what `--to` asks for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError, has_credentials
from pants_flashinfer.core.base.versions import Wanted, canonical_name, parse_version
from pants_flashinfer.core.model.project import Pin, Project

LATEST = "latest"


def pins_to_bump(project: Project, selected: Collection[str], is_everything: bool) -> list[Pin]:
    pins = [pin for pin in project.pins if pin.address in selected]
    defaults = [pin for pin in pins if pin.family.is_default]
    choices = (defaults or pins) if is_everything else pins
    # Several pins of one package can move together, but only when they are named.
    targets = dict.fromkeys(pin.target for pin in choices)
    if len(targets) > 1 and (is_everything or len({pin.family.package for pin in choices}) > 1):
        raise PinError(f"`--to` needs to know which pin to bump. Name one: {', '.join(targets)}.")
    return choices


def parse_destination(text: str | None) -> Wanted | None:
    if text is None:
        return None
    if "://" in text and has_credentials(text):
        raise PinError(
            f"`{text}` has credentials in it, and `--to` would write them to a file. Give the URL "
            "without them, and let git's credential helper or `~/.netrc` supply them."
        )
    wanted = Wanted.parse(text)
    if not (wanted.version or wanted.ref):
        raise PinError(f"`--to` takes one version or commit, not the range `{text}`.")
    return wanted


def parse_also(texts: Iterable[str]) -> dict[str, Version | None]:
    """Each package of `--also`, with its version if one is given."""
    also: dict[str, Version | None] = {}
    for text in texts:
        parts = re.fullmatch(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:==\s*(\S+)\s*)?", text)
        version = parse_version(parts[2]) if parts and parts[2] else None
        if not parts or (parts[2] and not version):
            raise PinError(f"`--also` takes `<name>` or `<name>==<version>`, not `{text}`.")
        if also.setdefault(canonical_name(parts[1]), version) != version:
            raise PinError(f"`--also` gives {parts[1]} two versions. Keep one.")
    return also
