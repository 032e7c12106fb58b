"""The cases of cases.toml and shapes.toml, and a bump of one file's bytes."""

from pathlib import Path

import tomlkit

from pants_flashinfer.core.check.comparison import compare_site
from pants_flashinfer.core.workspace.edits import Edit, apply
from support.projects import scanned


def load(name):
    text = (Path(__file__).parents[1] / "core" / name).read_text(encoding="utf-8")
    return tomlkit.parse(text).unwrap()["case"]


CASES = load("cases.toml") + load("shapes.toml")


def content(case, site, other):
    text = case["text"].replace("@V@", site).replace("@O@", other)
    text = text.replace("\n", case.get("newline", "\n"))
    return text.encode("utf-8-sig" if case.get("bom") else "utf-8")


def bumped(path, data, to, previous_commit=""):
    verdicts = [(s, compare_site(s, to, previous_commit)) for s in scanned(path, data).sites]
    edits = [
        Edit(site.start, site.found.encode(), verdict.wanted.encode())
        for site, verdict in verdicts
        if verdict.state == "drifted"
    ]
    return apply(path, data, edits)
