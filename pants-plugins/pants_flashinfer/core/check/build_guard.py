"""Refuses to build an image that would not have the locked version."""

from __future__ import annotations

from pants_flashinfer.core.base.findings import refuse_on_errors
from pants_flashinfer.core.check import outputs
from pants_flashinfer.core.check.images import image_findings
from pants_flashinfer.core.check.judge import judge_sites
from pants_flashinfer.core.check.ownership import assign
from pants_flashinfer.core.generate.images import fill
from pants_flashinfer.core.model.project import Image, Project
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.scan import scan


def refuse_unbuildable(project: Project, image: Image) -> None:
    """Raise unless building the image gives the locked version, and that version is allowed."""
    outputs.trusted_pins(project, image)
    statuses = [status for status in project.lock_statuses if status.pin.address in image.pins]
    findings = [finding for status in statuses for finding in status.findings]
    findings += image_findings(project, image)
    # Build args override the defaults of ARGs, but not a version that is written anywhere else.
    filled = fill(image.dockerfile_content, dict(image.build_args))
    if found := image.dockerfile and scan(image.dockerfile, filled, Query.of_project(project)):
        owned = assign(project, {image.dockerfile: found})
        # A Dockerfile that serves several pins is built with this image's.
        owned.sites[:] = [
            each._replace(pins=tuple(pin for pin in each.pins if pin in image.pins) or each.pins)
            for each in owned.sites
        ]
        findings += judge_sites(project, owned, image.pins, {}).findings
    refuse_on_errors(findings)
