"""What the plugin's fields share."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Optional

from pants.engine.addresses import Address, AddressInput
from pants.engine.target import Field, InvalidFieldException, StringSequenceField, Target
from pants.util.strutil import help_text

from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.model.project import Image


@contextmanager
def validating(alias: str, address: Address) -> Iterator[None]:
    try:
        yield
    except PinError as e:
        raise InvalidFieldException(f"The `{alias}` field of {address} is invalid: {e}.") from None


class OneOrMoreStringsField(StringSequenceField):
    @classmethod
    def check(cls, value: str) -> object:
        """Raise `PinError` if one of the strings is invalid."""
        return value

    @classmethod
    def compute_value(
        cls,
        raw_value: Optional[Iterable[str]],
        address: Address,
    ) -> Optional[tuple[str, ...]]:
        strings = [raw_value] if isinstance(raw_value, str) else raw_value
        values: tuple[str, ...] | None = super().compute_value(strings, address)
        with validating(cls.alias, address):
            for value in values or ():
                cls.check(value)
        return values


class PinField(OneOrMoreStringsField):
    alias = "pin"
    required = True
    help = help_text(
        """
        The address of the `flashinfer_pin` or `package_pin` to take the version from, or a list of
        pins of different packages.

        Example: `pin="//:flashinfer"`, or `pin=["//:flashinfer", "//:tvm-ffi"]`.
        """
    )


class ImageField(Field):
    """Carries a core `Image` on each `docker_image` that `pin_docker_images` generates."""

    alias = "_pinned_image"
    default = None
    help = "Not for use in BUILD files."


def image_of(target: Target) -> Image | None:
    image: Image | None = target.get(ImageField).value
    return image


def pin_addresses(target: Target) -> list[Address]:
    origin = f"the `{PinField.alias}` field of {target.address}"
    inputs = (
        AddressInput.parse(spec, relative_to=target.address.spec_path, description_of_origin=origin)
        for spec in target[PinField].value or ()
    )
    return [each.dir_to_address() for each in inputs]


def pins_of(target: Target) -> tuple[str, ...]:
    """The addresses of the pins that a target uses."""
    if image := image_of(target):
        return image.pins
    return tuple(a.spec for a in pin_addresses(target)) if target.has_field(PinField) else ()


def place_of(target: Target) -> Place:
    """The line of the BUILD file that declares the target."""
    origin = re.fullmatch(r"(.+):(\d+)", target.description_of_origin or "")
    if origin and posixpath.dirname(origin[1]) == target.address.spec_path:
        return Place(origin[1], int(origin[2]))
    return Place(posixpath.join(target.address.spec_path, "BUILD"))
