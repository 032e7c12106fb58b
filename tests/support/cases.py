"""The corpus of small files, and what each verdict demands of a bump."""

from pathlib import Path

import tomlkit


def load(name):
    """The cases of one file, each below a folder of that name so that no two paths meet."""
    text = (Path(__file__).parents[1] / "cases" / f"{name}.toml").read_text(encoding="utf-8")
    cases = tomlkit.parse(text).unwrap()["case"]
    return [{**case, "path": f"{name}/{case['path']}"} for case in cases]


CASES = load("cases") + load("hard-cases") + load("shapes") + load("hard-shapes")


def content(case, site, other):
    text = case["text"].replace("@V@", site).replace("@O@", other)
    text = text.replace("\n", case.get("newline", "\n"))
    return text.encode("utf-8-sig" if case.get("bom") else "utf-8")


def assert_verdict(case, before, moved, after, findings):
    """`findings` has the severity and the message of each finding that names the case's file."""
    severities = {severity for severity, _ in findings}
    before, moved, after = (data.decode(errors="replace") for data in (before, moved, after))
    verdict = case.get("verdict")
    if verdict == "whole":
        verdict = "held" if "error" in severities else None
    assert after == (moved if verdict in (None, "warned") else before), findings
    if verdict == "held":
        assert "error" in severities
    elif verdict in ("quiet", "warned"):
        assert severities == ({"warning"} if verdict == "warned" else set()), findings
    elif verdict is None:
        assert "error" not in severities, findings


def random_version(rng):
    release = f"{rng.choice([0, 1])}.{rng.choice([1, 6, 12])}.{rng.choice([0, 1, 2, 10, 12])}"
    return release + rng.choice(["", "", "rc1", "rc10", "a2", ".post1", ".dev3", "rc2.post1.dev4"])
