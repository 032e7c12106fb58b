"""What is known about GPUs and FlashInfer's kernels for them, each fact with its source.

Paths and tags are those of github.com/flashinfer-ai/flashinfer. `check` fails only on what
FlashInfer or the CUDA toolkit refuses, and warns of the rest. tests/by_hand/test_published.py
compares these tables with the newest published wheel.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.model.cuda import Cuda
from pants_flashinfer.core.model.project import Locked

# The newest release whose wheel was read, and the newest whose release workflow was.
NEWEST_KNOWN = Version("0.7.8.post1")
NEWEST_WORKFLOW = Version("0.6.18rc7")


class Releases(NamedTuple):
    """From `first` on, up to and without `end`."""

    first: str
    end: str | None = None

    def has(self, version: Version) -> bool:
        return Version(self.first) <= version and not (self.end and version >= Version(self.end))


# The `cuda` matrix of .github/workflows/release.yml at each tag, and from 0.6.18 the wheel's own
# `_SUPPORTED_JIT_CACHE_CUDA_VERSIONS` in flashinfer/__main__.py.
JIT_CACHE_INDEXES = {
    "cu128": Releases("0.4.0", end="0.6.18"),
    "cu129": Releases("0.4.0"),
    "cu130": Releases("0.4.0"),
    "cu134": Releases("0.6.18rc5"),
    "cu135": Releases("0.7.7"),
}


class Gpu(NamedTuple):
    names: tuple[str, ...]
    # The first toolkit that can compile for it, by NVIDIA's CUDA release notes.
    cuda: str
    # The first release that can run on it, and the first that names its architecture.
    needs: str = "0"
    first_named: str = "0"
    # Releases whose flashinfer/compilation_context.py refuses it below a later toolkit.
    later_cuda: tuple[Releases, str] | None = None
    # The releases with its kernels in each index, by FLASHINFER_CUDA_ARCH_LIST in release.yml.
    # An index counts if its name starts so.
    prebuilt: tuple[tuple[str, Releases], ...] = (("cu", Releases("0.4.0")),)

    def cuda_floor(self, version: Version | None) -> Version:
        if version and self.later_cuda and self.later_cuda[0].has(version):
            return Version(self.later_cuda[1])
        return Version(self.cuda)


# `check_cuda_arch` in flashinfer/jit/core.py refuses anything older.
OLDEST_ARCHITECTURE = 75

GPUS = {
    "sm_70": Gpu(("v100", "volta"), "9.0", prebuilt=()),
    # Pull request 4757 dropped its kernels, after the last workflow that was read.
    "sm_75": Gpu(
        ("t4", "rtx2080", "rtx2080ti", "turing"),
        "10.0",
        prebuilt=(("cu", Releases("0.4.0", "0.7.0")),),
    ),
    "sm_80": Gpu(("a100", "a800", "a30", "ampere"), "11.0"),
    "sm_86": Gpu(("a10", "a10g", "a16", "a40", "a6000", "rtxa6000", "rtx3080", "rtx3090"), "11.1"),
    "sm_87": Gpu(("orin",), "11.4", prebuilt=()),
    "sm_89": Gpu(("l4", "l20", "l40", "l40s", "rtx4080", "rtx4090", "rtx6000ada", "ada"), "11.8"),
    "sm_90": Gpu(("h100", "h200", "h800", "h20", "gh200", "hopper"), "11.8"),
    "sm_100": Gpu(("b100", "b200", "gb200", "blackwell"), "12.8", first_named="0.2.6"),
    "sm_103": Gpu(
        ("b300", "gb300"),
        "12.9",
        first_named="0.3.1",
        prebuilt=(
            ("cu129", Releases("0.4.0", "0.5.3")),
            ("cu129", Releases("0.6.6")),
            ("cu13", Releases("0.4.0")),
        ),
    ),
    # Its toolkit is taken from the first index that has its kernels, so only the major is a floor.
    "sm_107": Gpu(
        ("rubin",),
        "13.0",
        prebuilt=(("cu134", Releases("0.6.18rc5")), ("cu135", Releases("0.7.7"))),
    ),
    "sm_110": Gpu(("thor",), "13.0", needs="0.3.1", prebuilt=(("cu13", Releases("0.5.3")),)),
    "sm_120": Gpu(
        ("rtx5080", "rtx5090", "rtxpro6000"),
        "12.8",
        later_cuda=(Releases("0.6.7", "0.7.1"), "12.9"),
    ),
    "sm_121": Gpu(
        ("spark", "gb10"), "12.9", needs="0.3.1", prebuilt=(("cu13", Releases("0.6.18rc2")),)
    ),
}


def turning_points() -> list[Version]:
    """The releases at which FlashInfer starts or stops refusing some GPU or CUDA version."""
    points: list[str | None] = [gpu.needs for gpu in GPUS.values()]
    points += [end for gpu in GPUS.values() if gpu.later_cuda for end in gpu.later_cuda[0]]
    return [Version(each) for each in points if each]


def jit_cache_tags(version: Version) -> list[str]:
    return [tag for tag, releases in JIT_CACHE_INDEXES.items() if releases.has(version)]


def cuda_for(locked: Locked, cuda: Cuda) -> Cuda:
    """With the tag of the index that FlashInfer would choose, unless one was given or locked.

    Its `_resolve_jit_cache_cuda_version` takes the newest of the same major that is not newer.
    """
    if cuda.is_tag_given or cuda.tag in locked.cuda_tags or not locked.pin.family.cuda_builds:
        return cuda
    major = cuda.tag[:-1]
    tags = [
        tag for tag in jit_cache_tags(locked.version) if tag.startswith(major) and tag <= cuda.tag
    ]
    return cuda._replace(tag=max(tags, default=cuda.tag))


def architecture(gpu: str) -> str:
    """`sm_110` for `thor`, `sm110a` or `sm_110`."""
    name = re.sub(r"[\s_-]|nvidia|geforce|tesla|dgx|jetson|agx", "", gpu.lower())
    if number := re.fullmatch(r"sm(\d{2,3})[af]?", name):
        return f"sm_{number[1]}"
    for sm, known in GPUS.items():
        if name in known.names:
            return sm
    names = ", ".join(name for known in GPUS.values() for name in known.names)
    raise PinError(f"`{gpu}` is not an architecture such as sm_90, or one of {names}")
