"""FlashInfer, as data. Paths are those of github.com/flashinfer-ai/flashinfer."""

from __future__ import annotations

from packaging.version import Version

from pants_flashinfer.core.model.family import Family

CUBIN = "flashinfer-cubin"
JIT_CACHE = "flashinfer-jit-cache"
# By the release list of flashinfer-cubin on PyPI.
FIRST_COMPANIONS = Version("0.4.0")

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
    # docs/installation.rst.
    own_index="https://flashinfer.ai/whl",
    cuda_builds=JIT_CACHE,
    # Pull request 5096.
    arm_only=(f"{JIT_CACHE}-sm110a", f"{JIT_CACHE}-sm121a"),
    first_companions=FIRST_COMPANIONS,
    last_on_pypi=((CUBIN, Version("0.6.13")),),
)
