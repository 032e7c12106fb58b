"""The quickest TOML reader that this Python has."""

from __future__ import annotations

import sys
from typing import Any


def load_toml(text: str) -> dict[str, Any]:
    """Raises ValueError on bad input."""
    if sys.version_info >= (3, 11):
        import tomllib

        return tomllib.loads(text)
    else:
        import tomlkit
        from tomlkit.exceptions import TOMLKitError

        try:
            return tomlkit.parse(text).unwrap()
        except TOMLKitError as e:
            raise ValueError(str(e)) from e
