import fcntl
import shutil
import sys

import pytest

from support import docker, tools, wheels
from support.command import CHECKOUT
from support.pants import VERSION, Repo
from support.projects import commit, copy_checkout, write

PYTHON = "{}.{}".format(*sys.version_info)


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """The options that every test's Pants needs on this machine."""
    return {
        **tools.environment(tmp_path_factory.mktemp("tools")),
        "PANTS_BIN_NAME": "pants",
        "PANTS_VERSION": VERSION,
        # Pants 2.17 asks for this to be set.
        **({"PANTS_PYTHON_INFER_USE_RUST_PARSER": "true"} if VERSION.startswith("2.17") else {}),
        "PANTS_ANONYMOUS_TELEMETRY_ENABLED": "false",
        "PANTS_PYTHON_PIP_VERSION": "latest",
        "PANTS_PYTHON_BOOTSTRAP_SEARCH_PATH": str([sys.executable]),
    }


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    wheels.build_index(folder)
    # With no index, Pex finds its own tools here. pip's is the one that `latest` means to Pex.
    from pex.pip.version import PipVersion

    # The plugin's own requirements, as wheels that suit every Pants's Python.
    tools.pip("download", "--dest", folder, "--only-binary=:all:", "--platform=any", "tomli")
    plugins = "markdown-it-py==3.0.0", "tomlkit", "uv"
    tools.pip("download", "--dest", folder, *PipVersion.LATEST.requirements, *plugins)
    return folder


@pytest.fixture(scope="session")
def base_config(index):
    """The part of pants.toml that loads the plugin and points at the stand-in wheels."""
    return f"""\
[GLOBAL]
pythonpath = ["{CHECKOUT}/pants-plugins"]
plugins = ["markdown-it-py", "tomli", "tomlkit", "uv"]
backend_packages = ["pants.backend.python", "pants_flashinfer", "pants_flashinfer.docker"]

[python-repos]
indexes = []
find_links = ["{index.as_uri()}"]
"""


@pytest.fixture(scope="session")
def shared_repo(tmp_path_factory, environment, base_config):
    repo = Repo(tmp_path_factory.mktemp("repo"), environment)
    settings = f"""
[source]
root_patterns = ["/", "/src"]

[python]
enable_resolves = true
interpreter_constraints = ["=={PYTHON}.*"]
default_resolve = "default"
resolves = {{ default = "default.lock", cu129 = "cu129.lock", cu130 = "cu130.lock" }}
"""
    yield repo, base_config + settings
    repo.stop()


@pytest.fixture
def repo(shared_repo):
    """An empty build root. Tests share it, and so its daemon."""
    repo, config = shared_repo
    repo.clear()
    if repo.files().get("pants.toml") != config.encode():
        repo.write({"pants.toml": config})
    return repo


@pytest.fixture(scope="session")
def lock_cache():
    return {}


@pytest.fixture
def locked_once(repo, lock_cache):
    """Writes a BUILD file and its lock. Each such lock is made once, and then reused."""

    def write(build):
        repo.write({"BUILD": build, **lock_cache.get(build, {})})
        if build not in lock_cache:
            repo.lock()
            lock_cache[build] = {k: v for k, v in repo.files().items() if "default.lock" in k}
        return repo

    return write


@pytest.fixture
def pinned(locked_once):
    """A repository whose pin, with the cubin, is locked at 0.6.4."""
    pin = 'flashinfer_pin(name="flashinfer", version="0.6.4", companions=["flashinfer-cubin"])\n'
    return locked_once(pin)


@pytest.fixture
def fresh(tmp_path, environment):
    """A build root with a daemon of its own."""
    repo = Repo(tmp_path / "repo", environment)
    yield repo
    repo.stop()


@pytest.fixture(scope="session")
def upstream(tmp_path_factory):
    """The URL and the commit of a git repository that builds as flashinfer-python 0.3.1."""
    folder = tmp_path_factory.mktemp("upstream")
    backend = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    write(folder, {"pyproject.toml": backend, "backend.py": wheels.BACKEND})
    shutil.copy(wheels.__file__, folder / "stand_in.py")
    return f"git+file://localhost{folder}", commit(folder)


@pytest.fixture(scope="session")
def python_image(tmp_path_factory):
    # The second test process waits for the first one's image.
    with (tmp_path_factory.getbasetemp().parent / "image.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return docker.python_image(tmp_path_factory.mktemp("debian"))


@pytest.fixture(scope="session")
def base_image(python_image, tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    wheels.build_index(folder)
    return docker.with_wheels(python_image, folder, "pants-flashinfer-test-base:stand-ins")


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    copy_checkout(CHECKOUT, folder / "source")
    tools.pip("wheel", "--no-deps", "--wheel-dir", folder, folder / "source")
    return next(folder.glob("*.whl"))
