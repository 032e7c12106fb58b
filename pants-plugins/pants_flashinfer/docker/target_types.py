"""`pin_docker_images`."""

from __future__ import annotations

from pants.backend.docker.target_types import DockerImageTagsField, DockerImageTarget
from pants.engine.target import (
    COMMON_TARGET_FIELDS,
    DictStringToStringField,
    OptionalSingleSourceField,
    Target,
    TargetGenerator,
)
from pants.util.strutil import help_text

from pants_flashinfer.fields import ImagesField, OneOrMoreStringsField, PinField
from pants_flashinfer.file_targets import (
    CheckedInField,
    GeneratedFileSourceField,
    GeneratedFileTarget,
    GenerateToField,
)


class ImagesCudaField(OneOrMoreStringsField):
    alias = "cuda"
    help = help_text(
        """
        CUDA versions. Each gets an image of its own, addressed as in `:runtime#cu130`.

        Example: `cuda=["12.9.1", "13.0.1"]`.
        """
    )


class ImagesCudaTagsField(DictStringToStringField):
    alias = "cuda_tags"
    help = help_text(
        """
        The wheel suffix and index for a CUDA version that has none of its own.

        Example: `cuda_tags={"13.1.0": "cu130"}`.
        """
    )


class ImagesGpusField(OneOrMoreStringsField):
    alias = "gpus"
    help = help_text(
        """
        The GPUs that the images must run on. `check` and `package` fail if the locked version or
        a CUDA version is too old for one, and `check` warns if no prebuilt kernels are known.

        Example: `gpus=["thor", "spark", "sm_90"]`.
        """
    )


class ImagesTagsField(DockerImageTagsField):
    default = None
    help = help_text(
        """
        The tags of each image, as for `docker_image`. The default is the locked version and the
        variant, such as `0.6.4-cu130`, or `0.6.4` with no `cuda`.

        Example: `image_tags=["{build_args.FLASHINFER_VERSION}-cuda{build_args.CUDA_VERSION}"]`.
        """
    )


class PinDockerImagesTargetGenerator(TargetGenerator):
    alias = "pin_docker_images"
    generated_target_cls = DockerImageTarget
    core_fields = (
        *COMMON_TARGET_FIELDS,
        PinField,
        ImagesCudaField,
        ImagesCudaTagsField,
        ImagesGpusField,
    )
    copied_fields = COMMON_TARGET_FIELDS
    moved_fields = tuple(
        ImagesTagsField if each is DockerImageTagsField else each
        for each in DockerImageTarget.core_fields
        if each not in COMMON_TARGET_FIELDS
    )
    help = help_text(
        """
        One `docker_image` for each CUDA version, with its build args taken from the lock.

        It takes every field of `docker_image`. `ARG FLASHINFER_VERSION` needs no default. The
        default tag is `0.6.4-cu130`, or `0.6.4` with no `cuda`. `export-codegen` writes each
        variant's Dockerfile with its ARG values filled in, for a plain `docker build`.

        Example:

            pin_docker_images(name="runtime", pin="//:flashinfer", cuda=["12.9.1", "13.0.1"])
        """
    )


class FilledDockerfileSourceField(OptionalSingleSourceField):
    alias = "_source"
    help = "Not for use in BUILD files."


class PinDockerfilesTarget(Target):
    """The filled-in Dockerfiles. The images' own source field already has Docker's generator."""

    alias = "_pin_dockerfiles"
    core_fields = (*COMMON_TARGET_FIELDS, PinField, FilledDockerfileSourceField)
    help = "Stands for a `pin_docker_images` in `pants export-codegen`."


class BakeGenerateToField(GenerateToField):
    required = False
    default = "docker-bake.json"


class BakePlatformsField(OneOrMoreStringsField):
    alias = "platforms"
    help = help_text(
        """
        The platforms of each image that has no `build_platform` of its own.

        Example: `platforms=["linux/amd64", "linux/arm64"]`.
        """
    )


class PinBakeFileTarget(GeneratedFileTarget):
    alias = "pin_bake_file"
    core_fields = (
        *COMMON_TARGET_FIELDS,
        ImagesField,
        BakePlatformsField,
        BakeGenerateToField,
        CheckedInField,
        GeneratedFileSourceField,
    )
    help = help_text(
        """
        A `docker-bake.json` with one target for each image, for a CI job that has no Pants.

        Run `docker buildx bake --file <path>` in the build root.

        Example:

            pin_bake_file(name="bake", images=[":runtime"], checked_in=True)
        """
    )
