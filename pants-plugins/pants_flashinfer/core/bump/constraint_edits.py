"""Works out the edits that point a pin's constraint at another version or commit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pants_flashinfer.core.base.findings import PinError, Place, redact
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import (
    Wanted,
    admits,
    exact_version,
    parse_requirement,
    project_name,
    public,
    split_git_url,
)
from pants_flashinfer.core.locks.bans import matching_bans
from pants_flashinfer.core.locks.trust import locked_as_is
from pants_flashinfer.core.model.lock import Lock, Package, UnreadableLock
from pants_flashinfer.core.model.project import (
    CONSTRAINTS,
    DeclaredRequirement,
    Locked,
    Pin,
    Project,
)
from pants_flashinfer.core.model.requirements import generated_requirements, git_url
from pants_flashinfer.core.sites.constraints import WrittenConstraint, locate
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.names import names_of
from pants_flashinfer.core.sites.statement import Form, Kind
from pants_flashinfer.core.workspace import edits
from pants_flashinfer.core.workspace.edits import Edit
from pants_flashinfer.core.workspace.files import read


@dataclass(frozen=True)
class ConstraintEdit:
    place: Place
    edit: Edit
    was_range: bool = False

    @property
    def old(self) -> str:
        return redact(self.edit.old.decode(errors="replace").strip())

    @property
    def new(self) -> str:
        return redact(self.edit.new.decode().strip())


@dataclass
class NewConstraint:
    """A pin and the requirements of its family, as they will be after the edits."""

    pin: Pin
    wanted: Wanted
    requirements: list[DeclaredRequirement] = field(default_factory=list)
    edits: list[ConstraintEdit] = field(default_factory=list)


def move_constraint(project: Project, pin: Pin, wanted: Wanted) -> NewConstraint:
    constraints = project.constraints(pin)
    if not pin.is_temporary:
        _refuse_early(pin, constraints, wanted, project.lock_of(pin))
    _refuse_to_flatten(constraints)
    wanted = _in_same_repository(pin, constraints, wanted)
    result = NewConstraint(pin, wanted)
    if pin.version:
        _move_field(project, result, wanted)
    for declared in constraints:
        if declared.written_in == "pin" and declared.place == pin.place:
            continue
        if _can_stay(pin, declared, constraints, wanted):
            result.requirements.append(declared)
        else:
            _move_requirement(project, result, declared, wanted)
    return result


def _refuse_early(
    pin: Pin,
    constraints: Sequence[DeclaredRequirement],
    wanted: Wanted,
    lock: Lock | UnreadableLock,
) -> None:
    package = pin.family.package
    if not any(project_name(declared.text) == package for declared in constraints):
        packages = lock.packages if isinstance(lock, Lock) else ()
        parents = sorted({p.name for p in packages if package in map(project_name, p.requires)})
        cause = (
            f"only the requirement of {' and '.join(parents)} decides the version of {package}"
            if parents
            else f"nothing in {pin.source} requires {package}"
        )
        remedy = f'set `version="{wanted.text}"` on {pin.address}'
        remedy = f"require {package} in {pin.source}" if pin.is_uv_project else remedy
        raise PinError(f"{pin.place}: {cause}. Bump that, or {remedy}.")
    if wanted.version:
        for ban in matching_bans(pin, {package: [Package(package, wanted.version)]}):
            raise PinError(f"{pin.place}: {ban}")


def _refuse_to_flatten(constraints: Sequence[DeclaredRequirement]) -> None:
    """Rule 4, for constraints: versions for different markers or extras differ on purpose."""
    seen: dict[str, DeclaredRequirement] = {}
    for declared in constraints:
        requirement = parse_requirement(declared.text)
        version = exact_version(requirement.specifier)
        if version is None or not (requirement.marker or declared.group):
            continue
        first = seen.setdefault(requirement.name, declared)
        if not admits(parse_requirement(first.text).specifier, version) and not version.local:
            raise PinError(
                f"{first.place} and {declared.place} require different versions of "
                f"{requirement.name}, and a bump moves only one. Change them by hand."
            )


def _in_same_repository(
    pin: Pin, constraints: Sequence[DeclaredRequirement], wanted: Wanted
) -> Wanted:
    """A bare commit belongs to the repository that the constraint already names, if any."""
    for declared in constraints if wanted.ref and not wanted.repository else ():
        url = parse_requirement(declared.text).url
        if url.startswith("git+") and project_name(declared.text) == pin.family.package:
            repository, fragment = split_git_url(url)[0], "".join(url.partition("#")[1:])
            if repository != f"git+{pin.family.repository}" or fragment:
                return Wanted.parse(f"{repository}@{wanted.ref}{fragment}")
    return wanted


def _can_stay(
    pin: Pin, declared: DeclaredRequirement, others: Sequence[DeclaredRequirement], wanted: Wanted
) -> bool:
    name, requirement = project_name(declared.text), parse_requirement(declared.text)
    if wanted.version is None:
        return name != pin.family.package or declared.group == CONSTRAINTS
    if requirement.url or exact_version(requirement.specifier):
        return False
    # A range that admits the version is only a bound while something else picks the version.
    return admits(requirement.specifier, wanted.version) and (
        declared.group == CONSTRAINTS
        or pin.is_temporary
        or any(
            project_name(other.text) == name
            and (
                other.written_in == "pin" or exact_version(parse_requirement(other.text).specifier)
            )
            for other in others
        )
    )


def _move_field(project: Project, result: NewConstraint, wanted: Wanted) -> None:
    pin, old = result.pin, result.pin.version
    assert old is not None
    if old.version and old.version.local and wanted.version and not wanted.version.local:
        wanted = Wanted.parse(f"{wanted.version}+{old.version.local}")
    result.pin = replace(pin, version=wanted)
    texts = generated_requirements(pin, wanted).values()
    result.requirements += [
        DeclaredRequirement(text, pin.resolve, pin.place, "pin") for text in texts
    ]
    if (old.specifier, old.repository, old.ref) == (
        wanted.specifier,
        wanted.repository,
        wanted.ref,
    ):
        return
    was_range = old.specifier is not None and old.version is None
    for data, written in _located(project, pin, result.requirements[0]):
        if Wanted.parse(written.text.value) != old:
            raise _computed(project, pin, result.requirements[0])
        prefix = written.text.value[: -len(written.text.value.lstrip("=v "))]
        new = (prefix if old.version and wanted.version else "") + wanted.text
        result.edits.append(_edit_at(pin.place.path, data, written.text, new, was_range))


def _move_requirement(
    project: Project, result: NewConstraint, declared: DeclaredRequirement, wanted: Wanted
) -> None:
    pin = result.pin
    statements = values.requirement(Text(declared.text), names_of(pin.family))
    if not statements or statements[0].clause is None:
        raise _computed(project, pin, declared)
    own = _replacements(
        pin, declared, WrittenConstraint("clause", statements[0].clause, tuple(statements)), wanted
    )
    own_edits = [Edit(text.start, text.value.encode(), new.encode()) for text, new in own]
    text = edits.apply("", declared.text.encode(), own_edits).decode()
    if wanted.ref and " ;" not in text:
        text = text.replace(";", " ;", 1)
    result.requirements.append(replace(declared, text=text))
    if parse_requirement(text) == parse_requirement(declared.text):
        return
    # Pants reads a constraints file and its own options from the disk, before the relock.
    is_option = declared.written_in == "override" and not pin.is_uv_project
    if declared.written_in == "constraints file" or is_option:
        raise PinError(
            f"{declared.place}: `{declared.text}` is in a constraints file or an override, which "
            f"Pants reads before `--to` could edit it. Change it to `{text}` by hand, and run this "
            "again."
        )
    if declared.written_in == "pin":
        raise _computed(project, pin, declared)
    was_range = statements[0].kind is Kind.BOUND or not statements[0].text.value
    for data, written in _located(project, pin, declared):
        for old, new in _replacements(pin, declared, written, wanted):
            if wanted.ref and Source(data).text.startswith(";", old.end):
                new += " "  # A marker after a URL needs a space before it.
            result.edits.append(_edit_at(declared.place.path, data, old, new, was_range))


def _replacements(
    pin: Pin, declared: DeclaredRequirement, written: WrittenConstraint, wanted: Wanted
) -> list[tuple[Text, str]]:
    for each in written.statements:
        if each.kind is Kind.HELD and each.form is not Form.REF:
            raise PinError(
                f"{declared.place.path}: `{declared.text}` cannot be edited, because "
                f"{each.reason}. Change it by hand, and regenerate the lockfile."
            )
    version = wanted.version
    if version is None:
        if written.style == "value":
            raise PinError(f"{declared.place.path}: write the commit of `{declared.text}` by hand.")
        return [(written.text, f" @ {git_url(pin.family, wanted)}")]
    new_suffix = bool(version.local) and pin.family.may_have_suffix(project_name(declared.text))
    if not new_suffix and all(
        h.kind is Kind.PIN and h.form is not Form.REF for h in written.statements
    ):
        tag = pin.family.tag(version)
        return [(h.text, tag if h.form is Form.TAG else version.public) for h in written.statements]
    operator = "==" if written.style == "clause" else ""
    return [(written.text, f"{operator}{version if new_suffix else version.public}")]


def _located(
    project: Project, pin: Pin, declared: DeclaredRequirement
) -> Iterator[tuple[bytes, WrittenConstraint]]:
    data = read(project.root, declared.place.path) or b""
    found = locate(declared, pin.family, data)
    if not found:
        raise _computed(project, pin, declared)
    return ((data, written) for written in found)


def _edit_at(path: str, data: bytes, old: Text, new: str, was_range: bool) -> ConstraintEdit:
    source = Source(data)
    return ConstraintEdit(
        Place(path, source.line(old.start)), Edit.of(data, source, old, new), was_range
    )


def _computed(project: Project, pin: Pin, declared: DeclaredRequirement) -> PinError:
    commands = project.commands(pin)
    return PinError(
        f"{declared.place}: `--to` cannot edit the constraint on {project_name(declared.text)}, "
        "because it is computed. Change it by hand, then run "
        f"{commands.relock()} and {commands.sync()}."
    )


def constrained_version(project: Project, pin: Pin) -> Locked | None:
    """The version that a pin's constraint gives, if it is exact."""
    for declared in project.constraints(pin):
        requirement = parse_requirement(declared.text)
        version = exact_version(requirement.specifier)
        if version and requirement.name == pin.family.package:
            return Locked(pin, public(version), ())
    return None


def current_version(project: Project, pin: Pin) -> Locked | None:
    """What a bump leaves: the lock's version though the lock be stale, or else the constraint's."""
    if pin.is_temporary:
        return project.locked.get(pin.address)
    return locked_as_is(pin, project.lock_of(pin)) or constrained_version(project, pin)
