"""`pin_env_file`, `pin_python_module` and `pin_template`."""

from __future__ import annotations

from pants.engine.target import (
    COMMON_TARGET_FIELDS,
    BoolField,
    OptionalSingleSourceField,
    StringField,
    Target,
)
from pants.util.strutil import help_text

from pants_flashinfer.core.declarations.outputs import make_output
from pants_flashinfer.fields import OneOrMoreStringsField, PinField, declared, invalid_fields


class GeneratedFileSourceField(OptionalSingleSourceField):
    """Codegen starts from a sources field, and these targets have no source."""

    alias = "_source"
    help = "Not for use in BUILD files."


class GeneratedModuleSourceField(OptionalSingleSourceField):
    alias = "_source"
    help = "Not for use in BUILD files."


class GenerateToField(StringField):
    alias = "generate_to"
    required = True
    help = help_text(
        """
        The path of the generated file, relative to the BUILD file.

        Example: `generate_to="flashinfer.env"`.
        """
    )


class CheckedInField(BoolField):
    alias = "checked_in"
    default = False
    help = help_text(
        """
        Whether the file also lives in the workspace, for tools outside Pants. `pants pin` then
        writes it, and `pants check` compares it.

        Example: `checked_in=True`.
        """
    )


class CudaField(StringField):
    alias = "cuda"
    help = help_text(
        """
        A CUDA version. It adds `CUDA_VERSION`, `FLASHINFER_CUDA_TAG` and `FLASHINFER_INDEX_URL`.

        Example: `cuda="13.0.1"`.
        """
    )


class CudaTagField(StringField):
    alias = "cuda_tag"
    help = help_text(
        """
        The wheel suffix and index to use, where it is not the one that `cuda` gives.

        Example: `cuda="13.1.0", cuda_tag="cu130"`.
        """
    )


class TemplateField(StringField):
    alias = "template"
    required = True
    help = help_text(
        """
        The text of the file. `{FLASHINFER_VERSION}` and the other variables are filled in, and
        `{version}` is short for the first pin's version. All else stays as it is, `${NAME}` and
        `{{NAME}}` included.

        Example: `template='#define FLASHINFER_VERSION "{FLASHINFER_VERSION}"\\n'`.
        """
    )


_FILE_FIELDS = (
    *COMMON_TARGET_FIELDS,
    PinField,
    GenerateToField,
    CheckedInField,
    CudaField,
    CudaTagField,
)


class GeneratedFileTarget(Target):
    def validate(self) -> None:
        with invalid_fields():
            make_output(declared(self))


class PinEnvFileTarget(GeneratedFileTarget):
    alias = "pin_env_file"
    core_fields = (*_FILE_FIELDS, GeneratedFileSourceField)
    help = help_text(
        """
        `NAME=value` lines with the locked version, for shells, Docker, Compose and CI.

        Example:

            pin_env_file(name="env", pin="//:flashinfer", generate_to="ci.env", checked_in=True)
        """
    )


class PinPythonModuleTarget(GeneratedFileTarget):
    alias = "pin_python_module"
    core_fields = (*_FILE_FIELDS, GeneratedModuleSourceField)
    help = help_text(
        """
        A Python module with `VERSION`, `GIT_REF`, `PACKAGES`, `at_least()` and `verify()`.

        Importing it infers the dependency. Run as a script, it exits non-zero unless what is
        installed is what was locked.

        Example:

            pin_python_module(name="version", pin="//:flashinfer", generate_to="_flashinfer.py")
        """
    )


class PinTemplateTarget(GeneratedFileTarget):
    alias = "pin_template"
    core_fields = (*_FILE_FIELDS, TemplateField, GeneratedFileSourceField)
    help = help_text(
        """
        Any text with the locked version filled in: a C header, CMake, Helm values, a bake file.

        Example:

            pin_template(
                name="header",
                pin="//:flashinfer",
                generate_to="flashinfer_version.h",
                template='#define FLASHINFER_VERSION "{FLASHINFER_VERSION}"\\n',
            )
        """
    )


class RequirementsCompanionsField(OneOrMoreStringsField):
    alias = "companions"
    help = help_text(
        """
        The companions to install. By default that is all of them, locked or not.

        Example: `companions=["flashinfer-cubin"]`.
        """
    )


class PinRequirementsFileTarget(GeneratedFileTarget):
    alias = "pin_requirements_file"
    core_fields = (*_FILE_FIELDS, RequirementsCompanionsField, GeneratedFileSourceField)
    help = help_text(
        """
        A requirements file that installs the family for one CUDA version, index lines included.

        `pip install -r` and `uv pip install -r` take it with no other flag.

        Example:

            pin_requirements_file(pin="//:flashinfer", cuda="13.0.1", generate_to="cu130.txt")
        """
    )
