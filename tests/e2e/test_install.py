"""The packaged plugin, in a repository that has never seen its source."""

import subprocess
import sys
import zipfile

import pytest

from support.command import CHECKOUT
from support.docker import output_of
from support.projects import commit, copy_checkout

CONFIG = """\
[GLOBAL]
plugins = ["pants-flashinfer @ {url}"]
backend_packages = ["pants.backend.python", "pants_flashinfer", "pants_flashinfer.docker"]

[python]
enable_resolves = true
interpreter_constraints = [">=3.11"]

[python-repos]
find_links = ["{index}"]
"""
BUILD = """\
flashinfer_pin(name="flashinfer", version="9.9.1")
pin_docker_images(
    name="pants-flashinfer-test",
    pin=":flashinfer",
    source=None,
    instructions=["FROM %s", "ARG FLASHINFER_VERSION", "ENV V=$FLASHINFER_VERSION-%s"],
)
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_plugin(fresh, index, tmp_path, request, source):
    if source == "wheel":
        url = request.getfixturevalue("wheel").as_uri()
    else:
        copy_checkout(CHECKOUT, tmp_path / "plugin")
        url = f"git+file://localhost{tmp_path}/plugin@{commit(tmp_path / 'plugin')}"
    config = CONFIG.format(url=url, index=index.as_uri())
    fresh.write({"pants.toml": config, "BUILD": BUILD % ("scratch", source)})
    fresh.ok("generate-lockfiles")
    assert "locks flashinfer-python 9.9.1" in fresh.ok("check", "::").stderr
    fresh.write({"BUILD": BUILD % (request.getfixturevalue("python_image"), source)})
    fresh.ok("package", "::")
    assert output_of("pants-flashinfer-test:9.9.1", "printenv", "V") == f"9.9.1-{source}"


def test_the_wheel_is_pure_and_leaves_pants_to_pants(wheel):
    assert wheel.name.endswith("-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        [metadata] = [
            archive.read(n).decode() for n in archive.namelist() if n.endswith("METADATA")
        ]
    requires = [line for line in metadata.splitlines() if line.startswith("Requires-Dist")]
    assert [line.removeprefix("Requires-Dist: ") for line in requires] == [
        "markdown-it-py>=3",
        "packaging>=21.3",
        "PyYAML>=6",
        'tomli>=2; python_version < "3.11"',
        "tomlkit>=0.12",
        "uv>=0.9",
    ]


def test_an_unsupported_pants_gets_one_sentence(tmp_path):
    (tmp_path / "pants").mkdir()
    version = "from packaging.version import Version\nPANTS_SEMVER = Version('2.16.0')"
    (tmp_path / "pants/version.py").write_text(version)
    for backend in "pants_flashinfer", "pants_flashinfer.docker":
        run = subprocess.run(
            [sys.executable, "-c", f"import {backend}.register"],
            env={"PYTHONPATH": f"{tmp_path}:{CHECKOUT}/pants-plugins"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert run.stderr.endswith("not on 2.16.0: change `pants_version` in pants.toml.\n")
