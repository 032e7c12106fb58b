import pytest

from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.check.hardware import gpu_findings
from pants_flashinfer.core.generate.images import build_args, default_tag, fill
from pants_flashinfer.core.model.cuda import parse_cuda
from pants_flashinfer.core.model.gpus import architecture
from pants_flashinfer.core.model.project import Image
from support.projects import COMMIT, locked, project


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ARG FLASHINFER_VERSION", "ARG FLASHINFER_VERSION=0.6.4"),
        ("arg FLASHINFER_VERSION=", "arg FLASHINFER_VERSION=0.6.4"),
        ('ARG FLASHINFER_VERSION="v0.6.1"', 'ARG FLASHINFER_VERSION="v0.6.4"'),
        ("ARG FLASHINFER_VERSION=0.6.1+cu128", "ARG FLASHINFER_VERSION=0.6.4+cu130"),
        ("ARG FLASHINFER_GIT_REF=main", "ARG FLASHINFER_GIT_REF=v0.6.4"),
        ("ARG FLASHINFER_GIT_REF=0.6.1", "ARG FLASHINFER_GIT_REF=0.6.4"),
        (
            "ARG A=0.6.1 \\\r\n  FLASHINF_REF=v0.6.1\r\n",
            "ARG A=0.6.1 \\\r\n  FLASHINF_REF=v0.6.4\r\n",
        ),
        ("ARG FLASHINFER_REF", "ARG FLASHINFER_REF"),
        ("ARG CUDA_VERSION=12.8", "ARG CUDA_VERSION=13.0"),
        ("ARG CUDA_VERSION=12.8.1", "ARG CUDA_VERSION=13.0.1"),
        ("ARG FLASHINFER_CUDA_TAG=128", "ARG FLASHINFER_CUDA_TAG=130"),
        ("# pin: ignore\nARG FLASHINFER_REF=v0.6.1", "# pin: ignore\nARG FLASHINFER_REF=v0.6.1"),
        ("ARG FLASHINFER_VERSION=0.6.1  # pin: ignore",) * 2,
        ("# pin: ignore\nARG FLASHINFER_VERSION=0.6.1\nFROM x\nARG FLASHINFER_VERSION",) * 2,
        ("RUN cat <<E\nARG FLASHINFER_VERSION\nE", "RUN cat <<E\nARG FLASHINFER_VERSION\nE"),
    ],
)
def test_an_arg_gets_the_value_in_its_defaults_spelling(before, after):
    arguments = build_args([locked("0.6.4")], parse_cuda("13.0.1"), before.encode())
    assert fill(before.encode(), arguments).decode() == after


def test_tags_are_valid():
    assert default_tag(locked("1!0.6.4"), parse_cuda("12.9.1")) == "1_0.6.4-cu129"
    assert default_tag(locked("0.6.4", commit=COMMIT), None) == "0.6.4-g1a2b3c4d1"


@pytest.mark.parametrize("name", ["thor", "Jetson AGX Thor", "sm110a", "SM_110"])
def test_gpu_names(name):
    assert architecture(name) == "sm_110"


@pytest.mark.parametrize(
    ("version", "cuda", "gpu", "finding"),
    [
        ("0.6.4", "13.0.1", "thor", ""),
        ("0.6.4", "12.8", "sm_90", ""),
        ("0.2.14", "13.0.1", "spark", "error: i: spark needs FlashInfer 0.3.1"),
        ("0.6.4", "12.9.1", "thor", "error: i: thor needs CUDA 13.0"),
        ("0.5.2", "13.0.1", "thor", "warning: i: no prebuilt kernels are known for thor"),
        ("0.6.12", "13.0.1", "spark", "They start at 0.6.18rc2"),
        ("0.6.4", "13.1.0", "sm_90", ""),
        ("0.6.4", "12.6", "a30", "warning: i: no flashinfer-jit-cache index is known for cu126"),
        ("0.6.4", "12.9", "spark", "warning: i: no prebuilt kernels are known for spark"),
        ("0.6.6", "12.8", "rtx5090", ""),
        ("0.6.7", "12.8", "rtx5090", "error: i: rtx5090 needs CUDA 12.9"),
        ("0.7.1", "12.8", "rtx5090", "warning: i: no flashinfer-jit-cache index is known"),
        ("0.7.8", "13.4", "rubin", ""),
        ("0.7.8", "13.0", "t4", "warning: i: no prebuilt kernels are known for t4"),
        ("0.6.4", "12.9", "v100", "error: i: FlashInfer refuses v100"),
        ("0.2.5", "12.8", "b200", "warning: i: FlashInfer first names b200 in 0.2.6"),
        (
            "0.9.0",
            "12.8.1",
            "sm_90",
            "warning: i: no flashinfer-jit-cache index is known for cu128",
        ),
        ("0.9.0", "13.0.1", "sm_130", "warning: i: no prebuilt kernels are known for sm_130"),
    ],
)
def test_gpus(version, cuda, gpu, finding):
    image = Image("i", Place("BUILD"), ("//:flashinfer",), parse_cuda(cuda), (gpu,))
    found = "\n".join(map(str, gpu_findings(image, [locked(version)], project("", version))))
    assert finding in found and bool(found) == bool(finding)
    assert ("error" in found) == ("error" in finding)
