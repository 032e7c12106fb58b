"""What is known about GPUs and FlashInfer's kernels for them, each fact with its source.

Paths and tags are those of github.com/flashinfer-ai/flashinfer. `check` fails on a floor. What was
built for a release goes stale, so `check` only warns about it.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.model.flashinfer import FIRST_COMPANIONS

# The newest release whose workflow was read for the two tables below.
NEWEST_KNOWN = Version("0.6.18")


class Index(NamedTuple):
    first: Version
    last: Version | None = None


# The `cuda` matrix of .github/workflows/release.yml at each tag. cu128 is in v0.6.18rc7's, and
# not in ci/cuda-versions.json, which replaced it.
JIT_CACHE_INDEXES = {
    "cu128": Index(FIRST_COMPANIONS, last=Version("0.6.18rc7")),
    "cu129": Index(FIRST_COMPANIONS),
    "cu130": Index(FIRST_COMPANIONS),
    "cu134": Index(Version("0.6.18rc5")),
}


class Gpu(NamedTuple):
    names: tuple[str, ...]
    # The first toolkit that targets it, by NVIDIA's CUDA release notes. Spark is held to the
    # one that it ships with.
    cuda: Version
    # The first tag that names its architecture, where that is a floor.
    flashinfer: Version = Version("0")
    # The first release with its kernels in each index, by FLASHINFER_CUDA_ARCH_LIST in release.yml.
    # None stands for every index, from its start.
    prebuilt: dict[str, str] | None = None


GPUS = {
    "sm_75": Gpu(("t4", "turing"), Version("10.0")),
    "sm_80": Gpu(("a100", "ampere"), Version("11.0")),
    "sm_86": Gpu(("a10", "a40"), Version("11.1")),
    "sm_89": Gpu(("l4", "l40", "l40s", "ada"), Version("11.8")),
    "sm_90": Gpu(("h100", "h200", "h20", "gh200", "hopper"), Version("11.8")),
    "sm_100": Gpu(("b200", "gb200", "blackwell"), Version("12.8")),
    "sm_103": Gpu(
        ("b300", "gb300"),
        Version("12.9"),
        prebuilt={"cu129": "0.6.6", "cu130": "0.4.1", "cu134": "0.6.18rc5"},
    ),
    "sm_110": Gpu(
        ("thor",),
        Version("13.0"),
        Version("0.3.1"),
        prebuilt={"cu130": "0.5.3", "cu134": "0.6.18rc5"},
    ),
    "sm_120": Gpu(("rtx5090", "rtxpro6000"), Version("12.8")),
    "sm_121": Gpu(
        ("spark", "gb10"),
        Version("13.0"),
        Version("0.3.1"),
        prebuilt={"cu130": "0.6.18rc2", "cu134": "0.6.18rc5"},
    ),
}


def architecture(gpu: str) -> str:
    """`sm_110` for `thor`, `sm110a` or `sm_110`."""
    name = re.sub(r"[\s_-]|nvidia|dgx|jetson|agx", "", gpu.lower())
    if number := re.fullmatch(r"sm(\d{2,3})[af]?", name):
        return f"sm_{number[1]}"
    for sm, known in GPUS.items():
        if name in known.names:
            return sm
    names = ", ".join(name for known in GPUS.values() for name in known.names)
    raise PinError(f"`{gpu}` is not an architecture such as sm_90, or one of {names}")
