"""Judges an image's build args, names, CUDA version and GPUs."""

from __future__ import annotations

from collections.abc import Iterator

from pants_flashinfer.core.base.findings import Finding, error
from pants_flashinfer.core.check.hardware import gpu_findings, suffix_findings
from pants_flashinfer.core.check.outputs import reference_findings
from pants_flashinfer.core.model.project import Image, Project


def hardware_findings(project: Project, image: Image) -> Iterator[Finding]:
    pins = [project.locked[address] for address in image.pins if address in project.locked]
    for locked in pins:
        yield from suffix_findings(image, locked)
    yield from gpu_findings(image, pins, project)


def image_findings(project: Project, image: Image) -> Iterator[Finding]:
    yield from reference_findings(project, image)
    yield from hardware_findings(project, image)
    if not project.locked.keys() >= set(image.pins):
        return
    wanted = dict(image.build_args)
    for argument in image.supplied:
        if argument.value != wanted.get(argument.name, argument.value):
            yield error(
                image.place,
                f"{image.address}: {argument.origin} sets {argument.name}={argument.value}, but "
                f"the lock and `cuda` give {wanted[argument.name]}. Remove that build arg.",
            )
    for other in project.images:
        shared = sorted(set(image.names) & set(other.names))
        if shared and other.address != image.address:
            first, second = sorted([image, other], key=lambda each: each.address)
            yield error(
                first.place,
                f"{first.address} and {second.address} are both named {shared[0]}. Give them "
                "different `image_tags` (with `{build_args.CUDA_VERSION}`, say) or repositories.",
            )
