"""Refuses to build an image that would not have the locked version."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pants.backend.docker.target_types import DockerImageTags, DockerImageTagsRequest
from pants.engine.rules import collect_rules, rule
from pants.engine.target import (
    Target,
)
from pants.engine.unions import UnionRule

from pants_flashinfer.core.check.build_guard import refuse_unbuildable
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.fields import ImageField, image_of


class GuardImageRequest(DockerImageTagsRequest):
    """The one hook that runs before each build. It adds no tag."""

    @classmethod
    def is_applicable(cls, target: Target) -> bool:
        return image_of(target) is not None


@rule
async def guard_image(request: GuardImageRequest, project: Project) -> DockerImageTags:
    refuse_unbuildable(project, request.target[ImageField].value)
    return DockerImageTags()


def rules() -> Iterable[Any]:
    return (
        *collect_rules(),
        UnionRule(DockerImageTagsRequest, GuardImageRequest),
    )
