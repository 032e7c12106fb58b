"""Reads TOML. tomlkit is only for writing it: a real `uv.lock` would take it half a minute."""

from __future__ import annotations

import sys
from typing import Any


def load_toml(text: str) -> dict[str, Any]:
    """Raises ValueError on bad input."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    return tomllib.loads(text)
