"""The Docker engine, and a base image that holds the wheels so that builds need no network."""

import os
import shutil
import subprocess

import pytest

DEBIAN = "pants-flashinfer-test-debian:bookworm"


def docker(*arguments, check=True, **options):
    command = ["docker", *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, text=True, **options)
    assert not check or run.returncode == 0, run.stdout + run.stderr
    return run


def _unavailable(reason):
    (pytest.fail if os.environ.get("TEST_REQUIRE_DOCKER") else pytest.skip)(reason)


def python_image(scratch):
    """An image with Python and pip: made with debootstrap, or else pulled."""
    if not shutil.which("docker") or docker("info", check=False).returncode:
        _unavailable("no Docker engine is running")
    if docker("image", "inspect", DEBIAN, check=False).returncode == 0:
        return DEBIAN
    if shutil.which("debootstrap") and os.geteuid() == 0:
        bootstrap = "debootstrap", "--variant=minbase", "--include=python3-pip", "bookworm"
        subprocess.run([*bootstrap, scratch], check=True, capture_output=True)
        pack = ["tar", "-C", scratch, "--exclude=./var/cache", "--exclude=./usr/share", "-c", "."]
        with subprocess.Popen(pack, stdout=subprocess.PIPE) as tar:
            docker("import", "-", DEBIAN, stdin=tar.stdout)
        shutil.rmtree(scratch)
        return DEBIAN
    if docker("pull", "python:3.12-slim", check=False).returncode:
        _unavailable("no base image: one cannot be pulled, and debootstrap needs to be run as root")
    return "python:3.12-slim"


def with_wheels(base, wheels, tag, then=""):
    """`pip install` in this image takes its files from `wheels`, without their dependencies."""
    (wheels / "Dockerfile").write_text(
        f"FROM {base}\nCOPY *.whl /wheels/\nENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels "
        f"PIP_NO_DEPS=1 PIP_COMPILE=0 PIP_BREAK_SYSTEM_PACKAGES=1\n{then}"
    )
    docker("build", "--tag", tag, wheels)
    return tag


def output_of(image, *command):
    return docker("run", "--rm", "--network=none", image, *command).stdout.strip()


def bake(*arguments, **options):
    """The real `docker buildx bake`, as a program of its own or as the client's plugin."""
    standalone = shutil.which("docker-buildx")
    if not standalone and docker("buildx", "version", check=False).returncode:
        _unavailable("docker-buildx is not installed")
    command = [standalone] if standalone else ["docker", "buildx"]
    run = subprocess.run([*command, "bake", *arguments], capture_output=True, text=True, **options)
    assert run.returncode == 0, run.stderr
    return run.stdout
