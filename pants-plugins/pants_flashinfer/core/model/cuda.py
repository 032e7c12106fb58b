"""CUDA versions, and the tags that wheels and indexes name them by."""

from __future__ import annotations

import re
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError

CUDA_TAG = r"cu\d{2,4}"


class Cuda(NamedTuple):
    version: str
    # The wheel suffix and index name, such as `cu130`.
    tag: str
    # Whether a person chose the tag.
    is_tag_given: bool = False

    @property
    def name(self) -> str:
        """`cu131` for 13.1.0, whichever index it uses."""
        return _tag_of_release(self.version)


def parse_cuda(version: str, tag: str | None = None) -> Cuda:
    if not re.fullmatch(r"\d\d\.\d(?:\.\d+)?", version):
        raise PinError(f"`{version}` is not a CUDA version such as 13.0 or 13.0.1")
    if tag is not None and not re.fullmatch(CUDA_TAG, tag):
        raise PinError(f"`{tag}` is not a CUDA tag such as cu130")
    return Cuda(version, tag or _tag_of_release(version), tag is not None)


def cuda_suffix(version: Version) -> str:
    """`cu130` for `0.6.4+cu130`, and nothing for a version with any other suffix or none."""
    return version.local if version.local and re.fullmatch(CUDA_TAG, version.local) else ""


def _tag_of_release(version: str) -> str:
    major, minor, *_ = version.split(".")
    return f"cu{major}{minor}"
