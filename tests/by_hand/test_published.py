"""Compares the tables of facts with the newest published wheel. CI leaves this out: a new release
would turn it red. Run it with `./run-tests tests/by_hand`."""

import re
import zipfile

import pytest
from packaging.version import Version

from pants_flashinfer.core.model import gpus
from support import tools


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("newest")
    tools.pip("download", "--no-deps", "--dest", folder, "flashinfer-python")
    [path] = folder.iterdir()
    with zipfile.ZipFile(path) as archive:
        yield Version(path.name.split("-")[1]), lambda name: archive.read(name).decode()


def test_the_newest_release_has_been_read(wheel):
    assert wheel[0] == gpus.NEWEST_KNOWN


def test_the_indexes(wheel):
    version, read = wheel
    source = read("flashinfer/__main__.py")
    [listed] = re.findall(r"_SUPPORTED_JIT_CACHE_CUDA_VERSIONS = tuple\(\s*(.*)", source)
    tags = ["cu{}{}".format(*each) for each in re.findall(r'"(\d+)\.(\d)"', listed)]
    assert tags == gpus.jit_cache_tags(version)


def test_the_toolkits_that_it_insists_on(wheel):
    version, read = wheel
    source = read("flashinfer/compilation_context.py")
    refusals = re.findall(r'RuntimeError\("SM (12)\.?(\d)\+? requires CUDA >= ([\d.]+)"', source)
    floors = {f"sm_{major}{minor}": Version(floor) for major, minor, floor in refusals}
    assert floors == {sm: gpus.GPUS[sm].cuda_floor(version) for sm in ("sm_120", "sm_121")}


def test_every_architecture_that_it_lists_is_known(wheel):
    version, read = wheel
    rows = re.findall(
        r"\| SM ([\d., ]+) \|", read(f"flashinfer_python-{version}.dist-info/METADATA")
    )
    listed = {f"sm_{each.strip().replace('.', '')}" for row in rows for each in row.split(",")}
    assert listed and listed <= gpus.GPUS.keys()
