"""Which pins a command is about, and what `--to` asks for."""

from __future__ import annotations

from collections.abc import Collection

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.model.project import Pin, Project


def pins_to_bump(project: Project, selected: Collection[str], is_everything: bool) -> list[Pin]:
    pins = [pin for pin in project.pins if pin.address in selected]
    defaults = [pin for pin in pins if pin.family.is_default]
    choices = (defaults or pins) if is_everything else pins
    # Several pins of one package can move together, but only when they are named.
    if len(choices) > 1 and (is_everything or len({pin.family.package for pin in choices}) > 1):
        raise PinError(
            f"`--to` needs to know which pin to bump. Name one: "
            f"{', '.join(pin.address for pin in choices)}."
        )
    return choices


def parse_destination(text: str | None) -> Wanted | None:
    if text is None:
        return None
    wanted = Wanted.parse(text)
    if not (wanted.version or wanted.ref):
        raise PinError(f"`--to` takes one version or commit, not the range `{text}`.")
    return wanted
