"""Tiny stand-in wheels, so that real resolvers have something quick to lock."""

import re
import zipfile


def build(folder, name, version, requires=(), tag="py3-none-any"):
    stem = f"{name.replace('-', '_')}-{version}"
    module = "flashinfer" if name == "flashinfer-python" else name.replace("-", "_")
    metadata = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {r}" for r in requires)]
    metadata += [
        f"Provides-Extra: {e}" for e in set(re.findall(r"extra == '(\w+)'", str(requires)))
    ]
    files = {
        f"{module}/__init__.py": f'__version__ = "{version}"\n',
        f"{stem}.dist-info/METADATA": "\n".join(["Metadata-Version: 2.1", *metadata, ""]),
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in [*files, record])
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for inner, text in files.items():
            wheel.writestr(zipfile.ZipInfo(inner), text)
    return path


def build_index(folder):
    """FlashInfer's releases in miniature. As on PyPI, the cubin stops at 0.6.13."""
    for version in "0.2.14", "0.3.1":
        build(folder, "flashinfer-python", version, ["apache-tvm-ffi"])
    for version in "0.6.1", "0.6.4", "0.6.7.post2", "0.6.12rc2", "0.6.12", "0.6.16.dev20260730":
        build(folder, "flashinfer-python", version, ["apache-tvm-ffi>=0.1.2", "einops"])
        build(folder, "flashinfer-cubin", version)
    build(folder, "flashinfer-python", "0.6.14", ["apache-tvm-ffi>=0.1.9", "tabulate"])
    build(folder, "flashinfer-python", "0.6.15", ["audiokit>=99"])
    for version in "9.9.1", "9.9.2":
        build(folder, "flashinfer-python", version)
    for version in "0.6.4+cu129", "0.6.4+cu130", "0.6.12+cu129", "0.6.12+cu130":
        build(folder, "flashinfer-jit-cache", version, tag="cp39-abi3-manylinux_2_28_x86_64")
    for version in "0.1.2", "0.1.6":
        build(folder, "apache-tvm-ffi", version)
    for name in "einops", "tabulate", "audiokit":
        build(folder, name, "1.0")
    build(folder, "engine", "1.0", ["flashinfer-python==0.6.4"])
    build_coupled(folder)


def build_coupled(folder):
    """Releases 8.0 and 8.1, which need different versions of what projects pin beside them."""
    for version, dsl in ("8.0.0", ">=1,<2"), ("8.1.0", ">=2"):
        extra = f"cudalib{dsl}; extra == 'cu13'"
        build(folder, "flashinfer-python", version, [f"dsl{dsl}", "tensors", extra])
    for version in "1.0.0", "2.0.0", "2.1.0", "3.0.0":
        build(folder, "dsl", version, [f"dsl-libs=={version}"])
        build(folder, "dsl-libs", version)
        build(folder, "cudalib", version)
    for minor in range(4):
        build(folder, "tensors", f"2.{minor}.0")
        build(folder, "vision", f"0.{minor}.0", [f"tensors==2.{minor}.0"])
    build(folder, "vision", "0.2.1", ["tensors==2.2.0"])
    build(folder, "server", "0.1.0")
    build(folder, "server", "1.0.0", ["flashinfer-python==8.0.0"])
    build(folder, "server", "2.0.0", ["flashinfer-python==8.1.0"])


# A build backend with no requirements, so that a git commit can be locked with no index.
BACKEND = """\
import pathlib, stand_in

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    folder = pathlib.Path(wheel_directory)
    return stand_in.build(folder, "flashinfer-python", "0.3.1", ["apache-tvm-ffi"]).name
"""
