"""This repository's own consumer, with the real FlashInfer from the package index."""

import json
import os
import subprocess
import zipfile

import pytest
import yaml

from support import docker, tools, wheels
from support.command import CHECKOUT
from support.pants import VERSION, Repo
from support.projects import copy_checkout


@pytest.fixture(scope="module")
def clone(tmp_path_factory, environment):
    repo = Repo(tmp_path_factory.mktemp("clone"), environment)
    copy_checkout(CHECKOUT, repo.root)
    if not VERSION.startswith("2.17"):
        repo.replace("pants.toml", "use_rust_parser = true", "")
    repo.ok("generate-lockfiles", "check", "export-codegen", "::")
    yield repo
    repo.stop()


@pytest.fixture(scope="module")
def real_wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    tools.pip("download", "--no-deps", "--dest", folder, "flashinfer-python==0.6.4")
    # The real kernels are gigabytes, and most are on an index that tests cannot count on.
    wheels.build(folder, "flashinfer-cubin", "0.6.4")
    for version in "0.6.4+cu129", "0.6.4+cu130":
        wheels.build(folder, "flashinfer-jit-cache", version)
    return folder


def test_the_generated_files(clone):
    assert clone.locked("3rdparty/python/default.lock")["flashinfer-python"] == "0.6.4"
    assert 'VERSION = "0.6.4"' in clone.read("dist/codegen/src/server/_flashinfer.py")
    assert clone.read("dist/codegen/src/ci/flashinfer.env") == clone.read("src/ci/flashinfer.env")


def test_pants_and_pip_build_the_same_wheel(clone, wheel):
    def contents(path):
        with zipfile.ZipFile(path) as archive:
            return {n: archive.read(n) for n in archive.namelist() if ".dist-info/" not in n}

    clone.ok("package", "//:wheel")
    assert contents(clone.root / "dist" / wheel.name) == contents(wheel)


def test_the_images(clone, python_image, real_wheels):
    base = docker.with_wheels(python_image, real_wheels, "pants-flashinfer-test-base:real")
    clone.ok("package", "::", env={"BASE_IMAGE": base})
    for tag in "cu129", "cu130":
        assert docker.output_of(f"runtime:0.6.4-{tag}") == (
            "Installed at the locked version: flashinfer-python 0.6.4, flashinfer-cubin 0.6.4, "
            f"flashinfer-jit-cache 0.6.4+{tag}."
        )


def test_the_workflows_matrix_comes_from_the_bake_file(clone, tmp_path):
    step = yaml.safe_load(clone.read("src/ci/images.yml"))["jobs"]["list"]["steps"][-1]["run"]
    environment = {**os.environ, "GITHUB_OUTPUT": tmp_path / "output"}
    subprocess.run(["bash", "-ec", step], cwd=clone.root, env=environment, check=True)
    assert json.loads((tmp_path / "output").read_text().removeprefix("matrix=")) == [
        {"target": f"runtime-{tag}", "platform": f"linux/{cpu}"}
        for tag in ("cu129", "cu130")
        for cpu in ("amd64", "arm64")
    ]
