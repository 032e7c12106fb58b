import pytest

from support.docker import docker, output_of

DOCKERFILE = """\
ARG BASE
FROM ${BASE}
ARG FLASHINFER_VERSION
ARG FLASHINFER_REF=v0.6.4
ARG FLASHINFER_CUDA_TAG
ARG APACHE_TVM_FFI_VERSION
RUN pip install flashinfer-python==${FLASHINFER_VERSION} apache-tvm-ffi==${APACHE_TVM_FFI_VERSION}
COPY docker/fi.env docker/verify.py /
RUN python3 /verify.py && echo $FLASHINFER_REF $FLASHINFER_CUDA_TAG $APACHE_TVM_FFI_VERSION >/args
"""
BUILD = """\
package_pin(name="ffi", package="apache-tvm-ffi")
pin_env_file(name="env", pin="//:flashinfer", generate_to="fi.env")
pin_python_module(name="verify", pin="//:flashinfer", generate_to="verify.py")
pin_docker_images(
    name="pants-flashinfer-test",
    pin=["//:flashinfer", ":ffi"],
    cuda=["12.9.1", "13.1.0"],
    dependencies=[":env", ":verify"],
    extra_build_args=["BASE=%s"],
)
"""


def test_package_and_a_plain_docker_build_agree(pinned, base_image):
    pinned.write({"docker/BUILD": BUILD % base_image, "docker/Dockerfile": DOCKERFILE})
    pinned.ok("pin", "--to=0.6.12", "package", "export-codegen", "::")
    assert output_of("pants-flashinfer-test:0.6.12-cu129", "cat", "/args") == "v0.6.12 cu129 0.1.6"
    built = output_of("pants-flashinfer-test:0.6.12-cu131", "cat", "/args", "/fi.env")
    assert built.startswith("v0.6.12 cu130 0.1.6\nFLASHINFER_VERSION=0.6.12\n")
    context = pinned.root / "dist/codegen"
    exported = context / "docker/pants-flashinfer-test.cu131/Dockerfile"
    docker("build", "--file", exported, "--tag", "pants-flashinfer-test:plain", context)
    assert output_of("pants-flashinfer-test:plain", "cat", "/args", "/fi.env") == built
    printed = docker("run", "--rm", "--env-file", context / "docker/fi.env", base_image, "env")
    assert "FLASHINFER_GIT_REF=v0.6.12\n" in printed.stdout


@pytest.mark.parametrize(
    ("fields", "options", "words"),
    [
        ('extra_build_args=["FLASHINFER_GIT_REF=main"]', [], "`extra_build_args` sets"),
        ("", ["--docker-build-args=FLASHINFER_VERSION=0.6.1"], "`[docker].build_args` sets"),
        ("", ["--docker-build-args=FLASHINFER_VERSION"], "the environment"),
        ('image_tags=["latest"]', [], "both named image:latest"),
        ('gpus=["thor"]', [], "thor needs CUDA 13.0"),
    ],
)
def test_what_contradicts_the_lock_is_not_built(pinned, fields, options, words):
    images = (
        f'pin_docker_images(name="image", pin="//:flashinfer", cuda=["12.9", "13.0"], {fields})'
    )
    pinned.write({"docker/BUILD": images, "docker/Dockerfile": "FROM scratch\n"})
    for goal in "check", "package":
        environment = {"FLASHINFER_VERSION": "0.6.1"}
        pinned.fails(*options, goal, "docker:image#cu129", saying=words, env=environment)


def test_build_args_that_are_sites_move_with_a_bump(pinned):
    fields = 'extra_build_args=["FLASHINFER_GIT_REF=v0.6.4"]'
    images = f'pin_docker_images(pin="//:flashinfer", {fields})'
    config = pinned.read("pants.toml") + '[docker]\nbuild_args = ["FLASHINFER_VERSION=0.6.4"]\n'
    pinned.write({"docker/BUILD": images, "docker/Dockerfile": "FROM scratch\n"})
    pinned.write({"pants.toml": config})
    pinned.ok("pin", "--to=0.6.12")
    pinned.ok("check", "::")


def test_images_in_one_folder_are_packaged_together(pinned, python_image):
    fields = f'pin="//:flashinfer", source=None, instructions=["FROM {python_image}"]'
    build = f'pin_docker_images(name="pants-flashinfer-test-a", cuda=["13.0"], {fields})\n'
    build += f'pin_docker_images(name="pants-flashinfer-test-b", cuda=["13.0"], {fields})\n'
    pinned.write({"docker/BUILD": build})
    pinned.ok("package", "::")
    assert len(list(pinned.root.glob("dist/docker/*.docker-info.json"))) == 2


def test_a_drifted_dockerfile_is_not_built(pinned):
    pinned.write(
        {
            "docker/BUILD": 'pin_docker_images(pin="//:flashinfer")',
            "docker/Dockerfile": "FROM scratch\nRUN pip install flashinfer-python==0.6.1\n",
        }
    )
    pinned.fails("package", "::", saying=["docker/Dockerfile:2", "`pants pin`"])


def test_variants_are_plain_images_and_secrets_are_not_exported(pinned):
    arguments = ["BASE=a b$c", "PIP_INDEX=https://me:hunter2@example.invalid", "HF_TOKEN=hunter2"]
    instructions = [
        "FROM scratch",
        "ARG BASE",
        "ARG PIP_INDEX",
        "ARG HF_TOKEN",
        "ARG FLASHINFER_VERSION",
    ]
    fields = f"instructions={instructions}, extra_build_args={arguments}"
    pinned.write({"docker/BUILD": f'pin_docker_images(name="i", pin="//:flashinfer", {fields})'})
    [image] = pinned.ok("peek", "--filter-target-type=docker_image", "::").json()
    assert (image["address"], image["image_tags"]) == ("docker:i#default", ["0.6.4"])
    pinned.ok("export-codegen", "::")
    assert pinned.read("dist/codegen/docker/i.default/Dockerfile").splitlines()[2:] == [
        'ARG BASE="a b\\$c"',
        "ARG PIP_INDEX",
        "ARG HF_TOKEN",
        "ARG FLASHINFER_VERSION=0.6.4",
    ]


def test_only_literal_build_args_are_exported(pinned):
    arguments = '["USER_NAME=me", f"GH={env(\'GH_PAT\')}", "INHERITED"]'
    instructions = [
        "# SYNTAX=docker/dockerfile:1",
        "FROM scratch",
        "ARG USER_NAME GH INHERITED OPT",
    ]
    images = f'pin_docker_images(name="i", pin="//:flashinfer", instructions={instructions}, '
    bake = 'pin_bake_file(name="bake", images=[":i"])'
    pinned.write({"docker/BUILD": f"{images}extra_build_args={arguments})\n{bake}"})
    secrets = {
        "GH_PAT": "hunter2",
        "INHERITED": "hunter2",
        "PANTS_DOCKER_BUILD_ARGS": "OPT=hunter2",
    }
    pinned.ok("export-codegen", "::", env=secrets)
    exported = pinned.read("dist/codegen/docker/i.default/Dockerfile").splitlines()
    assert (exported[0], exported[-1]) == (instructions[0], "ARG USER_NAME=me GH INHERITED OPT")
    assert "hunter2" not in pinned.read("dist/codegen/docker/docker-bake.json")


def test_defaults_for_docker_image_apply_and_help_has_the_default_tag(pinned):
    defaults = '__defaults__({docker_image: dict(registries=["example.invalid"])})\n'
    images = 'pin_docker_images(name="i", pin="//:flashinfer", instructions=["FROM scratch"])'
    pinned.write({"BUILD": defaults + pinned.read("BUILD"), "docker/BUILD": images})
    assert pinned.ok("peek", "docker:i#default").json()[0]["registries"] == ["example.invalid"]
    assert "'latest'" not in pinned.ok("help", "pin_docker_images").stdout
