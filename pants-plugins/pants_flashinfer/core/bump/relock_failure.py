"""Says why Pants could not lock a resolve."""

from __future__ import annotations

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.bump.preparation import RelockJob
from pants_flashinfer.core.resolving.resolver_errors import indented, index_problem, unavailable
from pants_flashinfer.core.resolving.trial import Failure, Trial


def relock_failure(job: RelockJob, trial: Trial, output: str) -> PinError:
    """`output` is the resolver's. A trial adds what that leaves out.

    pip does not say that an index refused it, and uv may blame a companion for a version that does
    not exist at all.
    """
    main = job.requirements[:1]
    alone = trial.resolve(main)
    cause = unavailable(alone.message, job.pin.family, main) if isinstance(alone, Failure) else ""
    cause = cause or unavailable(output, job.pin.family, job.requirements)
    together = trial.resolve(job.requirements)
    said = together.message if isinstance(together, Failure) else ""
    if said and not index_problem(said):
        said = trial.index_failure(job.pin.family.package)
    if problem := index_problem(output) or index_problem(said):
        detail = indented(output if index_problem(output) else said)
        return PinError(f"the resolve `{job.resolve}` could not be locked: {problem}\n{detail}")
    if cause:
        return PinError(cause)
    return PinError(f"the resolver could not lock the resolve `{job.resolve}`:\n{indented(output)}")
