"""Makes the tools that Pants would download from GitHub, from their wheels."""

import hashlib
import platform
import subprocess
import sys
import tarfile
from importlib import metadata

from packaging.version import Version

from support.pants import RESOLVER, VERSION

_PLATFORMS = "linux_x86_64", "linux_arm64", "macos_arm64"


def pip(*arguments):
    command = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*command, *map(str, arguments)], check=True)


def _options(scope, version, file):
    data = file.read_bytes()
    known = [f"{version}|{p}|{hashlib.sha256(data).hexdigest()}|{len(data)}" for p in _PLATFORMS]
    return {
        f"PANTS_{scope}_VERSION": version,
        f"PANTS_{scope}_URL_TEMPLATE": file.as_uri(),
        f"PANTS_{scope}_KNOWN_VERSIONS": str(known),
    }


def environment(folder):
    """Pants's options for the Pex CLI and uv, as environment variables."""
    version = metadata.version("pex")
    pip("download", "--dest", folder, f"pex=={version}")
    pack = "--no-index", "--find-links", folder, "pex", "-c", "pex", "-o", folder / "pex"
    subprocess.run([sys.executable, "-m", "pex", *map(str, pack)], check=True)
    options = _options("PEX_CLI", f"v{version}", folder / "pex")
    if Version(VERSION) >= Version("2.32"):
        from uv import find_uv_bin

        cpu = platform.machine().replace("arm64", "aarch64")
        system = "apple-darwin" if sys.platform == "darwin" else "unknown-linux-musl"
        with tarfile.open(folder / "uv.tar.gz", "w:gz", compresslevel=1) as archive:
            archive.add(find_uv_bin(), f"uv-{cpu}-{system}/uv")
        options |= _options("UV", metadata.version("uv"), folder / "uv.tar.gz")
        options["PANTS_PYTHON_RESOLVER"] = RESOLVER
        options["PANTS_UV_EXTRA_ENV_VARS"] = "+['SSL_CERT_FILE']"
    return options
