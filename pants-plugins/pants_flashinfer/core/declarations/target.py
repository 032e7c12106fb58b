"""A target of a BUILD file, as plain values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pants_flashinfer.core.base.findings import PinError, Place


class FieldError(PinError):
    """A field of a target has a value that cannot be used."""


@dataclass(frozen=True)
class DeclaredTarget:
    # Its type, such as `flashinfer_pin`.
    alias: str
    address: str
    place: Place
    fields: Mapping[str, Any]
    # The addresses that its `pin` and `images` fields mean.
    pins: tuple[str, ...] = ()
    images: tuple[str, ...] = ()

    def strings(self, name: str) -> tuple[str, ...]:
        """A field that takes one string or a list of them."""
        value = self.fields.get(name)
        return (value,) if isinstance(value, str) else tuple(value or ())

    def pairs(self, name: str) -> tuple[tuple[str, str], ...]:
        """A field that takes a dict of lists, as each key with each of its items."""
        table = self.fields.get(name) or {}
        return tuple((key, item) for key, items in table.items() for item in items)

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """Blame any `PinError` on a field."""
        try:
            yield
        except PinError as e:
            raise FieldError(f"The `{name}` field of {self.address} is invalid: {e}.") from None
