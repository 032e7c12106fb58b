"""Images as a serving project ships them: from mirrored indexes, by Pants and by bake."""

import json
import os
import subprocess
import sys

import pytest
from uv import find_uv_bin

from support.command import CHECKOUT
from support.docker import bake, docker, output_of
from support.indexes import publish, served

PIN = 'flashinfer_pin(name="flashinfer", version="9.9.1", index="{}")\n'
MODULE = 'pin_python_module(name="version", pin="//:flashinfer", generate_to="_flashinfer.py", '
BASE = "pants-flashinfer-test-base:indexes"
NAME = "pants-flashinfer-test-shipped"


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    """As published: PyPI has the package and an old cubin, and FlashInfer's indexes the rest."""
    folder = tmp_path_factory.mktemp("indexes")
    publish(folder / "simple", "flashinfer-python", "9.9.1")
    publish(folder / "simple", "flashinfer-cubin", "0.6.13")
    publish(folder / "simple", "flashinfer-jit-cache-sm90a", "0.6.13+cu130")
    publish(folder / "whl", "flashinfer-cubin", "9.9.1")
    for tag in "cu129", "cu130":
        publish(folder / "whl" / tag, "flashinfer-jit-cache", f"9.9.1+{tag}")
    return folder


def base_image(python_image, indexes, then=""):
    settings = "PIP_INDEX_URL=file:///srv/simple PIP_BREAK_SYSTEM_PACKAGES=1 PIP_COMPILE=0"
    (indexes / "Dockerfile").write_text(
        f"FROM {python_image}\nCOPY . /srv/\nENV {settings}\n{then}"
    )
    docker("build", "--tag", BASE, indexes)


@pytest.fixture
def shipped(locked_once):
    """This repository's own example, on a mirror inside the base image."""
    repo = locked_once(PIN.format("file:///srv/whl"))
    build = (CHECKOUT / "src/docker/BUILD").read_text()
    own = f'repository="{NAME}", extra_build_args=["BASE_IMAGE={BASE}", "NOTE=${{x}} %{{y}}"], gpus'
    dockerfile = (CHECKOUT / "src/docker/Dockerfile").read_text() + "ARG NOTE\nENV NOTE=$NOTE\n"
    repo.write(
        {"src/docker/BUILD": build.replace("gpus", own), "src/docker/Dockerfile": dockerfile}
    )
    repo.write({"src/server/BUILD": f"{MODULE}checked_in=True)"})
    repo.ok("pin", "check", "::")
    return repo


def described(tag):
    """What the image has installed, and the build args that reached it."""
    image = f"{NAME}:9.9.1-{tag}"
    said = output_of(image), output_of(image, "printenv", "FLASHINFER_CUDA_TAG", "NOTE")
    docker("rmi", image)
    return said


def test_pants_and_bake_build_the_same_images(shipped, python_image, indexes):
    base_image(python_image, indexes)
    shipped.ok("package", "::")
    by_pants = {tag: described(tag) for tag in ("cu129", "cu130")}
    assert by_pants["cu130"] == (
        "Installed at the locked version: flashinfer-python 9.9.1, flashinfer-cubin 9.9.1, "
        "flashinfer-jit-cache 9.9.1+cu130.",
        "cu130\n${x} %{y}",
    )
    file = "--file=src/docker/docker-bake.json"
    printed = json.loads(bake(file, "--print", cwd=shipped.root))["target"]["runtime-cu129"]
    [image] = shipped.ok("peek", "src/docker:runtime#cu129").json()
    passed = dict(each.split("=", 1) for each in image["extra_build_args"])
    assert {**printed["args"], "NOTE": ""} == {**passed, "NOTE": ""}
    assert (printed["target"], printed["platforms"]) == ("runtime", ["linux/amd64", "linux/arm64"])
    native = docker("version", "--format={{.Server.Os}}/{{.Server.Arch}}").stdout.strip()
    bake(file, f"--set=*.platform={native}", "--load", cwd=shipped.root)
    assert {tag: described(tag) for tag in by_pants} == by_pants


def test_a_stale_companion_in_the_base_image_fails_the_build(shipped, python_image, indexes):
    base_image(python_image, indexes, "RUN pip install flashinfer-jit-cache-sm90a")
    stale = "flashinfer-jit-cache-sm90a 0.6.13+cu130 is installed, but 9.9.1 is locked"
    shipped.fails("package", "src/docker:runtime#cu130", saying=stale)


def test_a_bump_renews_the_bake_file_as_check_wants_it(shipped):
    shipped.ok("pin", "--to=0.6.12")
    assert f"{NAME}:0.6.12-cu130" in shipped.read("src/docker/docker-bake.json")
    shipped.ok("check", "::")


@pytest.mark.parametrize("installer", [[sys.executable, "-m", "pip"], [find_uv_bin(), "pip"]])
def test_the_requirements_need_no_other_flag(locked_once, indexes, tmp_path, installer):
    repo = locked_once(PIN.format("file:///srv/whl"))
    with served(indexes) as url:
        repo.replace("BUILD", "file:///srv", url)
        target = 'pin_requirements_file(pin="//:flashinfer", cuda="13.1.0", generate_to="r.txt")'
        repo.write({"ci/BUILD": target})
        repo.ok("export-codegen", "::")
        default = {"PIP_INDEX_URL": f"{url}/simple", "UV_DEFAULT_INDEX": f"{url}/simple"}
        subprocess.run(
            [
                *installer,
                "install",
                "-r",
                repo.root / "dist/codegen/ci/r.txt",
                "--target",
                tmp_path,
            ],
            env={**os.environ, **default, "UV_PYTHON": sys.executable},
            check=True,
        )
    assert sorted(each.stem for each in tmp_path.glob("*.dist-info")) == [
        "flashinfer_cubin-9.9.1",
        "flashinfer_jit_cache-9.9.1+cu130",
        "flashinfer_python-9.9.1",
    ]
