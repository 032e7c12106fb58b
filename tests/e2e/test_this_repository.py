"""This repository's own consumer, with the real FlashInfer from the package index."""

import zipfile

import pytest

from support import docker, tools
from support.pants import CHECKOUT, VERSION, Repo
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
    for requirement in "flashinfer-python==0.6.4", "flashinfer-cubin==0.4.0":
        tools.pip("download", "--no-deps", "--dest", folder, requirement)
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


def test_a_stale_cubin_in_the_base_image_fails_the_build(clone, python_image, real_wheels):
    stale = "RUN pip install flashinfer-cubin==0.4.0\n"
    base = docker.with_wheels(python_image, real_wheels, "pants-flashinfer-test-base:real", stale)
    clone.fails(
        "package",
        "src/docker:runtime#cu130",
        env={"BASE_IMAGE": base},
        saying="flashinfer-cubin 0.4.0 is installed, but 0.6.4 is locked",
    )
    docker.with_wheels(
        python_image, real_wheels, base, f"{stale}RUN pip uninstall -y flashinfer-cubin"
    )
    clone.ok("package", "::", env={"BASE_IMAGE": base})
    for tag in "cu129", "cu130":
        image = f"runtime:0.6.4-{tag}"
        assert (
            docker.output_of(image) == "Installed at the locked version: flashinfer-python 0.6.4."
        )
        assert docker.output_of(image, "printenv", "FLASHINFER_CUDA_TAG") == tag
