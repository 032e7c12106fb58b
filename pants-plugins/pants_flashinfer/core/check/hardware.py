"""Judges a CUDA version and a list of GPUs against the lock and what is known of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from packaging.version import Version

from pants_flashinfer.core.base.findings import Finding, error, warning
from pants_flashinfer.core.model.cuda import Cuda
from pants_flashinfer.core.model.flashinfer import FIRST_COMPANIONS, JIT_CACHE
from pants_flashinfer.core.model.gpus import (
    GPUS,
    NEWEST_KNOWN,
    NEWEST_WORKFLOW,
    OLDEST_ARCHITECTURE,
    architecture,
    cuda_for,
    jit_cache_tags,
)
from pants_flashinfer.core.model.project import Image, Locked, Output, Project


def suffix_findings(user: Image | Output, locked: Locked) -> Iterator[Finding]:
    tags, cuda = locked.cuda_tags, user.cuda and cuda_for(locked, user.cuda)
    if cuda and tags and cuda.tag not in tags:
        member = next(m for m in locked.members if m.version.local in tags)
        yield error(
            user.place,
            f"{user.address} is for CUDA {cuda.version} ({cuda.tag}), but "
            f"{locked.pin.lock_path} holds {member.name} {member}. Point `pin` at a pin whose "
            f"resolve locks +{cuda.tag}, or change `cuda`.",
        )


def gpu_findings(image: Image, locked: Sequence[Locked], project: Project) -> Iterator[Finding]:
    flashinfer = next((each for each in locked if each.pin.family.cuda_builds), None)
    usable = []
    for name in image.gpus:
        refusals = list(_refusals(image, name, flashinfer, project))
        yield from (error(image.place, f"{image.address}: {each}") for each in refusals)
        if not refusals:
            usable.append(name)
    if flashinfer:
        yield from (
            warning(image.place, f"{image.address}: {each}")
            for each in _gaps(image.cuda, usable, flashinfer)
        )


def missing_index(locked: Locked, cuda: Cuda) -> str:
    """A sentence, if no jit-cache is known for this CUDA version."""
    tag, known = cuda_for(locked, cuda).tag, jit_cache_tags(locked.version)
    if locked.commit or tag in (*known, *locked.cuda_tags):
        return ""
    unsure = f" (the facts end at {NEWEST_KNOWN})" if locked.version > NEWEST_KNOWN else ""
    remedy = f"It has {', '.join(known)}" if known else f"Indexes start at {FIRST_COMPANIONS}"
    return f"no {JIT_CACHE} index is known for {tag} at {locked.version}{unsure}. {remedy}."


def _refusals(
    image: Image, name: str, flashinfer: Locked | None, project: Project
) -> Iterator[str]:
    sm = architecture(name)
    if flashinfer and int(sm.removeprefix("sm_")) < OLDEST_ARCHITECTURE:
        yield f"FlashInfer refuses {name}, as it does every GPU before sm_{OLDEST_ARCHITECTURE}."
    gpu = GPUS.get(sm)
    if gpu is None:
        return
    floor = gpu.cuda_floor(flashinfer.version if flashinfer else None)
    if image.cuda and Version(image.cuda.version) < floor:
        because = f" with FlashInfer {flashinfer}" if floor != Version(gpu.cuda) else ""
        yield (
            f"{name} needs CUDA {floor} or later{because}, and this image has "
            f"{image.cuda.version}. "
            "Raise `cuda`, or give that GPU a `pin_docker_images` of its own."
        )
    # A commit made between two releases still carries the number of the earlier one.
    if flashinfer and not flashinfer.commit and flashinfer.version < Version(gpu.needs):
        yield (
            f"{name} needs FlashInfer {gpu.needs} or later, not {flashinfer}. "
            f"Run {project.commands(flashinfer.pin).bump(gpu.needs)}, or pick a later version."
        )


def _gaps(cuda: Cuda | None, gpus: Sequence[str], locked: Locked) -> Iterator[str]:
    if locked.commit:
        return
    known = {name: GPUS.get(architecture(name)) for name in gpus}
    for name, gpu in known.items():
        if gpu and locked.version < Version(gpu.first_named):
            yield (
                f"FlashInfer first names {name} in {gpu.first_named}, "
                f"so {locked} may not run on it."
            )
    if cuda is None:
        return
    if problem := missing_index(locked, cuda):
        yield f"{problem} Kernels may compile at run time. `cuda_tags` can pick another index."
        return
    tag, version = cuda_for(locked, cuda).tag, locked.version
    unsure = f" (the facts end at {NEWEST_WORKFLOW})" if version > NEWEST_WORKFLOW else ""
    for name, gpu in known.items():
        built = [
            releases for index, releases in (gpu.prebuilt if gpu else ()) if tag.startswith(index)
        ]
        if not any(releases.has(version) for releases in built):
            later = [each.first for each in built if version < Version(each.first)]
            since = f"They start at {later[0]}." if later else "Keep a compiler in the image."
            yield (
                f"no prebuilt kernels are known for {name} in {tag} at {version}{unsure}, so they "
                f"may compile at run time. {since}"
            )
