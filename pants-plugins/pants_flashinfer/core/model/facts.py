"""What is known about FlashInfer's packages, indexes and GPUs, each fact with its source.

Paths and tags are those of github.com/flashinfer-ai/flashinfer. Floors stay true, so `check`
fails on them. What was built for a release goes stale, so `check` only warns about it.
"""

from __future__ import annotations

from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.model.family import Family

CUBIN = "flashinfer-cubin"
JIT_CACHE = "flashinfer-jit-cache"

# Names: pyproject.toml, flashinfer-cubin/ and flashinfer-jit-cache/; the per-GPU packages are in
# the metadata of the 0.7.0 wheels. Tags: .github/workflows/release.yml and nightly-release.yml.
FLASHINFER = Family(
    package="flashinfer-python",
    companions=(CUBIN, JIT_CACHE),
    series=rf"{JIT_CACHE}-sm\d+[a-z]?",
    former_names=("flashinfer",),
    aliases=("flashinfer", "flashinf"),
    namesakes=("flashinfer-bench", "flashinfer-trace"),
    prefixes=("FLASHINFER",),
    distinctive=True,
    modules=("flashinfer",),
    repository="https://github.com/flashinfer-ai/flashinfer.git",
    nightly_tags=True,
    check_off_variable="FLASHINFER_DISABLE_VERSION_CHECK",
    is_default=True,
)

# docs/installation.rst.
INDEX = "https://flashinfer.ai/whl"
# The release list of flashinfer-cubin on PyPI. No companion is older than the first.
FIRST_COMPANIONS = Version("0.4.0")
LAST_CUBIN_ON_PYPI = Version("0.6.13")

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


def is_flashinfer(family: Family) -> bool:
    return family.package == FLASHINFER.package


def carries_cuda_suffix(member: str) -> bool:
    return member.startswith(JIT_CACHE)


def index_url(version: Version, cuda_tag: str = "") -> str:
    nightly = "nightly" if version.is_devrelease else ""
    return "/".join(filter(None, (INDEX, nightly, cuda_tag)))


def extra_index(member: str, version: Version) -> str | None:
    """The index that a member needs at this version, or None if PyPI has it."""
    if carries_cuda_suffix(member):
        return index_url(version, version.local or "cuNNN")
    if member == CUBIN and version > LAST_CUBIN_ON_PYPI:
        return index_url(version)
    return index_url(version) if version.is_devrelease and FLASHINFER.has(member) else None
