"""What the plugin's fields share, and how a target becomes plain values for the core."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Optional

from pants.engine.addresses import Address, AddressInput
from pants.engine.target import Field, InvalidFieldException, StringSequenceField, Target
from pants.util.strutil import help_text

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.declarations.target import DeclaredTarget, FieldError
from pants_flashinfer.core.model.project import Image


class OneOrMoreStringsField(StringSequenceField):
    @classmethod
    def compute_value(
        cls,
        raw_value: Optional[Iterable[str]],
        address: Address,
    ) -> Optional[tuple[str, ...]]:
        strings = [raw_value] if isinstance(raw_value, str) else raw_value
        values: tuple[str, ...] | None = super().compute_value(strings, address)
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


class ImagesField(OneOrMoreStringsField):
    alias = "images"
    required = True
    help = help_text(
        """
        The addresses of `pin_docker_images` targets, or of single variants.

        Example: `images=[":runtime", "tools/docker:ci#cu130"]`.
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


def addresses_in(target: Target, field: type) -> list[Address]:
    origin = f"the `{target[field].alias}` field of {target.address}"
    inputs = (
        AddressInput.parse(spec, relative_to=target.address.spec_path, description_of_origin=origin)
        for spec in target[field].value or ()
    )
    return [each.dir_to_address() for each in inputs]


def pins_of(target: Target) -> tuple[str, ...]:
    """The addresses of the pins that a target uses."""
    if image := image_of(target):
        return image.pins
    return _specs(target, PinField)


def _specs(target: Target, field: type) -> tuple[str, ...]:
    return (
        tuple(each.spec for each in addresses_in(target, field)) if target.has_field(field) else ()
    )


def place_of(target: Target) -> Place:
    """The line of the BUILD file that declares the target."""
    origin = compat.declared_at(target)
    if origin and posixpath.dirname(Place(*origin).path) == target.address.spec_path:
        return Place(*origin)
    return Place(posixpath.join(target.address.spec_path, "BUILD"))


def declared(target: Target) -> DeclaredTarget:
    fields = {field_type.alias: value.value for field_type, value in target.field_values.items()}
    return DeclaredTarget(
        target.alias,
        target.address.spec,
        place_of(target),
        fields,
        pins_of(target),
        _specs(target, ImagesField),
    )


@contextmanager
def invalid_fields() -> Iterator[None]:
    """Raise the core's complaint about a field as Pants's own."""
    try:
        yield
    except FieldError as e:
        raise InvalidFieldException(str(e)) from None
