"""Judges a CUDA version and a list of GPUs against the lock and the facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from packaging.version import Version

from pants_flashinfer.core.base.findings import Finding, error, warning
from pants_flashinfer.core.model.flashinfer import FIRST_COMPANIONS, FLASHINFER, JIT_CACHE
from pants_flashinfer.core.model.gpus import (
    GPUS,
    JIT_CACHE_INDEXES,
    NEWEST_KNOWN,
    Gpu,
    architecture,
)
from pants_flashinfer.core.model.project import Image, Locked, Output, Project


def suffix_findings(user: Image | Output, locked: Locked) -> Iterator[Finding]:
    tags = locked.cuda_tags
    if user.cuda and tags and user.cuda.tag not in tags:
        member = next(m for m in locked.members if m.version.local in tags)
        yield error(
            user.place,
            f"{user.address} is for CUDA {user.cuda.version} ({user.cuda.tag}), but "
            f"{locked.pin.lock_path} holds {member.name} {member}. Point `pin` at a pin whose "
            f"resolve locks +{user.cuda.tag}, or change `cuda`.",
        )


def gpu_findings(image: Image, locked: Sequence[Locked], project: Project) -> Iterator[Finding]:
    flashinfer = next(
        (each for each in locked if each.pin.family.package == FLASHINFER.package), None
    )
    buildable = []
    for name in image.gpus:
        gpu = GPUS.get(architecture(name))
        floors = list(_floors(image, name, gpu, flashinfer, project)) if gpu else []
        yield from (error(image.place, f"{image.address}: {floor}") for floor in floors)
        if not floors:
            buildable.append(name)
    if image.cuda and flashinfer:
        for gap in _gaps(image.cuda.tag, buildable, flashinfer):
            yield warning(image.place, f"{image.address}: {gap}")


def _floors(
    image: Image, name: str, gpu: Gpu, flashinfer: Locked | None, project: Project
) -> Iterator[str]:
    if image.cuda and Version(image.cuda.version) < gpu.cuda:
        yield (
            f"{name} needs CUDA {gpu.cuda} or later, and this image has {image.cuda.version}. "
            "Raise `cuda`, or give that GPU a `pin_docker_images` of its own."
        )
    # A commit made between two releases still carries the number of the earlier one.
    if flashinfer and not flashinfer.commit and flashinfer.version < gpu.flashinfer:
        yield (
            f"{name} needs FlashInfer {gpu.flashinfer} or later, not {flashinfer}. "
            f"Run {project.commands(flashinfer.pin).bump(gpu.flashinfer)}, or pick a later version."
        )


def _gaps(tag: str, gpus: Sequence[str], locked: Locked) -> Iterator[str]:
    version = locked.version
    if locked.commit or tag in locked.cuda_tags:
        indexes = [tag]
    else:
        indexes = [
            name
            for name, index in JIT_CACHE_INDEXES.items()
            if index.first <= version <= (index.last or version)
        ]
    unsure = f" (the facts end at {NEWEST_KNOWN})" if version > NEWEST_KNOWN else ""
    if tag not in indexes:
        remedy = f"Set `cuda_tags` to one of {', '.join(indexes)}" if indexes else ""
        yield (
            f"no {JIT_CACHE} index is known for {tag} at {version}{unsure}, so kernels may "
            f"compile at run time. {remedy or f'Indexes start at {FIRST_COMPANIONS}'}."
        )
        return
    for name in () if locked.commit else gpus:
        gpu = GPUS.get(architecture(name))
        first = gpu and ("0" if gpu.prebuilt is None else gpu.prebuilt.get(tag))
        if not first or version < Version(first):
            since = f"They start at {first}." if first else "Keep a compiler in the image."
            yield (
                f"no prebuilt kernels are known for {name} in {tag} at {version}{unsure}, so they "
                f"may compile at run time. {since}"
            )
