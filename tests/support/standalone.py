"""A repository with a pin and its lock, where there is no Pants."""

import json
import time

from support import command
from support.projects import commit, write

CONFIG = '[python]\nenable_resolves = true\nresolves = { python-default = "default.lock" }\n'
PIN = 'flashinfer_pin(name="flashinfer", version="0.6.4")\n'
SITE = "FLASHINFER_VERSION=0.6.4\n"
DRIFTED = SITE.replace("0.6.4", "0.6.1")


def lock(*requirements):
    """What Pex would write for these exact requirements."""
    packages = [
        {"project_name": name, "version": version, "artifacts": []}
        for name, version in (each.split("==") for each in requirements)
    ]
    resolves = [{"locked_requirements": packages}]
    return json.dumps({"requirements": requirements, "locked_resolves": resolves})


class Standalone:
    def __init__(self, folder):
        self.root, self.cache = folder / "repo", folder / "cache"
        locked = lock("flashinfer-python==0.6.4")
        self.write({"pants.toml": CONFIG, "BUILD": PIN, "default.lock": locked, "a.sh": SITE})
        commit(self.root)

    def write(self, files):
        write(self.root, files)

    def read(self, path):
        return (self.root / path).read_text()

    def run(self, *arguments, folder=".", env=None):
        # A file that is fresher than this is never taken from the cache.
        time.sleep(0.06)
        return command.run(self.root / folder, *arguments, cache=self.cache, env=env)

    def ok(self, *arguments, **options):
        run = self.run(*arguments, **options)
        assert run.code == 0, run.output
        return run

    def fails(self, *arguments, saying, **options):
        run = self.run(*arguments, **options)
        assert run.code == 1 and saying in run.stderr, run.output
        return run
