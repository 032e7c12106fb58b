"""The targets that matter to pins, and the kind of value that each of their fields takes.

With Pants, the target types say this. A test holds the two together.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.declarations.target import DeclaredTarget


class Shape(NamedTuple):
    description: str
    fits: Callable[[Any], bool]
    is_required: bool = False


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _table_of(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda v: isinstance(v, dict) and all(map(_is_text, v)) and all(map(fits, v.values()))


def _required(shape: Shape) -> Shape:
    return shape._replace(is_required=True)


_TEXT = Shape("a string", _is_text)
_FLAG = Shape("True or False", lambda value: isinstance(value, bool))
_TEXTS = Shape("a string or a list of strings", lambda v: _is_text(v) or _are_texts(v))
_TABLE = Shape("a dict of strings", _table_of(_is_text))
_LISTS = Shape("a dict of lists of strings", _table_of(_are_texts))

_PIN = {
    **dict.fromkeys(["version", "resolve", "lockfile", "extra"], _TEXT),
    **dict.fromkeys(["companions", "extras", "exclude", "platforms"], _TEXTS),
    "follow": _LISTS,
    "keep": _LISTS,
    "banned": _TABLE,
}
_FILE = {
    "pin": _required(_TEXTS),
    "generate_to": _required(_TEXT),
    "checked_in": _FLAG,
    "cuda": _TEXT,
    "cuda_tag": _TEXT,
}
PINS = {
    "flashinfer_pin": {**_PIN, "index": _TEXT},
    "package_pin": {**_PIN, "package": _required(_TEXT), "aliases": _TEXTS, "repository": _TEXT},
}
OUTPUTS = {
    "pin_env_file": _FILE,
    "pin_python_module": _FILE,
    "pin_template": {**_FILE, "template": _required(_TEXT)},
    "pin_requirements_file": {**_FILE, "companions": _TEXTS},
    "pin_bake_file": {
        "images": _required(_TEXTS),
        "platforms": _TEXTS,
        "generate_to": _TEXT,
        "checked_in": _FLAG,
    },
}
# These have more fields than are read here.
IMAGES = {
    "pin_docker_images": {
        "pin": _required(_TEXTS),
        "cuda": _TEXTS,
        "gpus": _TEXTS,
        "cuda_tags": _TABLE,
    }
}
_FROM_A_FILE = {
    "resolve": _TEXT,
    "source": _TEXT,
    "overrides": Shape("a dict", lambda v: isinstance(v, dict)),
}
REQUIREMENTS = {
    "python_requirement": {"resolve": _TEXT, "requirements": _required(_TEXTS)},
    **{f"{tool}_requirements": _FROM_A_FILE for tool in ("python", "poetry", "pipenv", "uv")},
}
FIELDS: Mapping[str, Mapping[str, Shape]] = {**PINS, **OUTPUTS, **IMAGES, **REQUIREMENTS}
COMMON_FIELDS = ("name", "tags", "description")


def validate(target: DeclaredTarget) -> None:
    for name, shape in FIELDS[target.alias].items():
        value = target.fields.get(name)
        with target.checking(name):
            if (value is not None or shape.is_required) and not shape.fits(value):
                raise PinError(f"it must be {shape.description}")
