"""The variables that generated files and images get from the lock."""

from __future__ import annotations

from collections.abc import Iterable

from pants_flashinfer.core.model.cuda import Cuda
from pants_flashinfer.core.model.gpus import cuda_for
from pants_flashinfer.core.model.project import Locked


def variables(pins: Iterable[Locked], cuda: Cuda | None) -> dict[str, str]:
    values = {}
    for locked in pins:
        own = {"VERSION": str(locked.version), "GIT_REF": locked.git_ref}
        family = locked.pin.family
        if family.last_on_pypi:
            own["CUBIN_INDEX_URL"] = family.index_url(locked.version)
        if cuda:
            own["CUDA_TAG"] = cuda_for(locked, cuda).tag
            if family.own_index:
                own["INDEX_URL"] = family.index_url(locked.version, own["CUDA_TAG"])
        for prefix in family.prefixes:
            values.update({f"{prefix}_{name}": value for name, value in own.items()})
    return {**values, "CUDA_VERSION": cuda.version} if cuda else values
