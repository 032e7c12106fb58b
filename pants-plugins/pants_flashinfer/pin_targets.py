"""`flashinfer_pin` and `package_pin`."""

from __future__ import annotations

from pants.engine.target import (
    COMMON_TARGET_FIELDS,
    DictStringToStringField,
    DictStringToStringSequenceField,
    Field,
    StringField,
    Target,
    TargetGenerator,
)
from pants.util.strutil import help_text

from pants_flashinfer.fields import OneOrMoreStringsField, PinField


class PinVersionField(StringField):
    alias = "version"
    help = help_text(
        """
        A version, a specifier, a commit or a git URL. The pin generates the family's
        `python_requirement` targets from it, so it is the only line that a person edits.

        Without it, the pin follows what its resolve already holds, directly or transitively.

        Examples: `version="0.6.4"`, `version=">=0.6,<0.7"`, `version="0.6.4+cu130"` (the suffix
        goes to `flashinfer-jit-cache`), `version="git+https://example.invalid/fork.git@1a2b3c4"`.
        """
    )


class PinResolveField(StringField):
    alias = "resolve"
    help = help_text(
        """
        The resolve whose lockfile decides the version. The default is `[python].default_resolve`.

        Example: `resolve="cu130"`.
        """
    )


class PinLockfileField(StringField):
    alias = "lockfile"
    help = help_text(
        """
        The project's own `uv.lock`, relative to the BUILD file, in place of a resolve. The
        `pyproject.toml` beside it then has the constraint, and `pants pin --to` has uv relock.

        Example: `lockfile="uv.lock"`.
        """
    )


class PinExtraField(StringField):
    alias = "extra"
    help = help_text(
        """
        With `lockfile`: the project's extra or dependency group whose version counts, where they
        conflict and the lock has several.

        Example: `lockfile="uv.lock", extra="vllm"`.
        """
    )


class PinCompanionsField(OneOrMoreStringsField):
    alias = "companions"
    help = help_text(
        """
        Members of the family that must be locked beside the main package. Any member that is
        locked, listed here or not, must have the same public version.

        Example: `companions=["flashinfer-cubin"]`.
        """
    )


class PinExtrasField(OneOrMoreStringsField):
    alias = "extras"
    help = help_text(
        """
        Extras of the main package, for the requirement that `version` generates.

        Example: `extras=["cu13"]`.
        """
    )


class PinIndexField(StringField):
    alias = "index"
    help = help_text(
        """
        The base URL of a mirror of FlashInfer's indexes, with `cu130/` and the others below it.
        Generated files and build args then name it. Locking uses `[python-repos]` as before.

        Example: `index="https://mirror.example.invalid/flashinfer/whl"`.
        """
    )


class PinExcludeField(OneOrMoreStringsField):
    alias = "exclude"
    help = help_text(
        """
        Globs of files that the pin leaves alone. Each counts from the BUILD file's folder and from
        the build root, and a folder stands for all that it holds.

        Example: `exclude=["benchmarks/legacy", "**/*.old.Dockerfile"]`.
        """
    )


class PinFollowField(DictStringToStringSequenceField):
    alias = "follow"
    help = help_text(
        """
        Extra sites, as globs with patterns. A pattern is literal text with `{version}` in it, in
        which any run of white space matches any other. One that matches nothing is an error.

        Example: `follow={"server/engine.py": ['"flashinfer_python", "{version}"']}`.
        """
    )


class PinKeepField(DictStringToStringSequenceField):
    alias = "keep"
    help = help_text(
        """
        Versions that are deliberate in some files, as globs with versions. Any other version in
        those files is still checked. `pants pin --keep=<glob>` writes these entries.

        Example: `keep={"docker/archive": ["0.2.5", "0.3.1"]}`.
        """
    )


class PinPlatformsField(OneOrMoreStringsField):
    alias = "platforms"
    help = help_text(
        """
        Platforms for which the lock must have an artifact of each member of the family.

        Example: `platforms=["linux_x86_64", "linux_aarch64"]`.
        """
    )


class PinBannedField(DictStringToStringField):
    alias = "banned"
    help = help_text(
        """
        What the team has ruled out, each with its reason: a version, a specifier or a commit, alone
        or `with` a requirement on another package of the resolve.

        Example: `banned={"0.6.5": "our reason", "0.3.1 with apache-tvm-ffi>=0.1": "FFI rename"}`.
        """
    )


class PinPackageField(StringField):
    alias = "package"
    required = True
    help = help_text(
        """
        The name of the distribution.

        Example: `package="apache-tvm-ffi"`.
        """
    )


class PinAliasesField(OneOrMoreStringsField):
    alias = "aliases"
    help = help_text(
        """
        Other names that variables and keys use for the package. Each gets generated variables too.

        Example: with `aliases=["tvm_ffi"]`, `TVM_FFI_VERSION=0.1.6` is a site.
        """
    )


class PinRepositoryField(StringField):
    alias = "repository"
    help = help_text(
        """
        The package's git repository, whose tags are `v` and the version. Clones of it are sites.

        Example: `repository="https://github.com/apache/tvm-ffi.git"`.
        """
    )


_PIN_FIELDS = (
    *COMMON_TARGET_FIELDS,
    PinVersionField,
    PinLockfileField,
    PinExtraField,
    PinCompanionsField,
    PinExtrasField,
    PinExcludeField,
    PinFollowField,
    PinKeepField,
    PinPlatformsField,
    PinBannedField,
)


class PinTargetGenerator(TargetGenerator):
    copied_fields = COMMON_TARGET_FIELDS
    # Only a moved field can be parametrized.
    moved_fields = (PinResolveField,)


class FlashInferPinTargetGenerator(PinTargetGenerator):
    alias = "flashinfer_pin"
    core_fields = (*_PIN_FIELDS, PinIndexField)
    help = help_text(
        """
        The FlashInfer version, stated once and resolved by a lockfile.

        `pants check ::` holds every other statement of the version in the repository against the
        lock, and `pants pin` rewrites them.

        Example:

            flashinfer_pin(name="flashinfer", version="0.6.4", companions=["flashinfer-cubin"])
        """
    )


class PackagePinTargetGenerator(PinTargetGenerator):
    alias = "package_pin"
    core_fields = (*_PIN_FIELDS, PinPackageField, PinAliasesField, PinRepositoryField)
    help = help_text(
        """
        The version of any other package, treated as `flashinfer_pin` treats FlashInfer's.

        Its variables start with the package's name: `APACHE_TVM_FFI_VERSION`.

        Example:

            package_pin(name="tvm-ffi", package="apache-tvm-ffi", version="0.1.6")
        """
    )


class ResolvedPinField(Field):
    """Carries the core's `Pin`, one for each resolve of a parametrized target."""

    alias = "_resolved_pin"
    default = None
    help = "Not for use in BUILD files."


class PinCheckTarget(Target):
    """`check` sees generated targets and never their generator, so each pin generates this."""

    alias = "_pin_check"
    core_fields = (*COMMON_TARGET_FIELDS, PinField, ResolvedPinField)
    help = "Stands for a pin in `pants check`."
