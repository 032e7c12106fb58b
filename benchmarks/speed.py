"""Times the plugin beside cog, bump-my-version and `git grep`, all in one run."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import monorepo
from pants_repo import VERSION, WITHOUT_PLUGIN, PantsRepo, timed

FILES = 10_000
RUNS, STARTS = 11, 5
BIN = Path(sys.executable).parent


def typical(measure: Callable[[int], float], runs: int = RUNS) -> float:
    return median(map(measure, range(runs)))


def peers(scratch: Path) -> dict[str, float]:
    cog, bump = scratch / "cog", scratch / "bump"
    monorepo.build(cog, FILES, "0.6.0", cog=True)
    files = [str(file.relative_to(cog)) for file in cog.glob("area*/*/*")]
    (cog / "files").write_text("\n".join(files))
    config = '[tool.bumpversion]\ncurrent_version = "0.6.0"\n'
    for path, template in monorepo.build(bump, FILES, "0.6.0"):
        search, replace = (
            json.dumps(template.format(f"{{{n}_version}}")) for n in ("current", "new")
        )
        config += f'[[tool.bumpversion.files]]\nfilename = "{path}"\n'
        config += f"search = {search}\nreplace = {replace}\n"
    (bump / ".bumpversion.toml").write_text(config)
    monorepo.commit(bump)
    cog_check = [str(BIN / "cog"), "--check", "--verbosity=0", "-D", "V=0.6.0", "@files"]
    bumper = [str(BIN / "bump-my-version"), "bump", "patch", "--allow-dirty"]
    return {
        "cog, check of every file": typical(lambda _: timed(cog_check, cog), STARTS),
        "bump-my-version, check": typical(lambda _: timed([*bumper, "--dry-run"], bump), STARTS),
        "bump-my-version, bump": typical(lambda _: timed(bumper, bump), STARTS),
        "git grep": typical(lambda _: timed(["git", "grep", "-il", "flashinfer"], bump)),
    }


def ours(root: Path, files: int) -> dict[str, float]:
    sites = monorepo.build(root, files, "0.6.0")
    repo = PantsRepo(root)
    repo.lock("0.6.0")
    monorepo.commit(root)
    samples: dict[str, list[float]] = {}

    def record(name: str, value: float) -> None:
        samples.setdefault(name, []).append(value)

    def edit(number: int) -> None:
        with (root / sites[number * 7][0]).open("a") as file:
            file.write("# edited\n")

    try:
        repo.run("--version")
        for _ in range(STARTS):
            repo.stop()
            record("start, no plugin", repo.run(WITHOUT_PLUGIN, "--version"))
            repo.unpin()
            repo.run(WITHOUT_PLUGIN, "list", "::")
            record("memory, no plugin", repo.memory())
            for name, declare in ("no pin", repo.unpin), ("pin", lambda: repo.lock("0.6.0")):
                repo.stop()
                declare()
                record("start", repo.run("--version"))
                record(f"first check, {name}", repo.run("check", "::"))
            record("memory", repo.memory())
        for name, declare in ("no pin", repo.unpin), ("pin", lambda: repo.lock("0.6.0")):
            declare()
            repo.run("check", "::")
            for number in range(RUNS):
                record(f"warm no-op, {name}", repo.run("check", "::"))
                edit(number)
                record(f"warm check after an edit, {name}", repo.run("check", "::"))
        for number in range(STARTS):
            repo.lock(f"0.6.{number + 1}")
            record("pin", repo.run("pin"))
    finally:
        repo.stop()
    return {name: median(values) for name, values in samples.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        peer, small = peers(scratch), ours(scratch / "small", FILES)
        large = ours(scratch / "large", 10 * FILES) if "--quick" not in sys.argv else {}
    print(f"Pants {VERSION}. Medians, in seconds or MB, for {FILES:,} files and ten times that.")
    for name, value in {**peer, **small}.items():
        print(f"  {name:36}{value:8.3f}" + (f"{large[name]:10.3f}" if name in large else ""))
    warm = small["warm check after an edit, pin"]
    first = small["first check, pin"] - small["first check, no pin"]
    goals = [
        ("warm check / Pants's warm no-op", warm / small["warm no-op, no pin"], "<=", 1.5),
        ("bump-my-version's check / warm check", peer["bump-my-version, check"] / warm, ">=", 2),
        ("cog's check / first check", peer["cog, check of every file"] / first, ">=", 3),
        ("bump-my-version's bump / pin", peer["bump-my-version, bump"] / small["pin"], ">=", 2),
        ("start / start with no plugin", small["start"] / small["start, no plugin"], "<=", 1.05),
    ]
    if large:
        jobs = "first check, pin", "warm check after an edit, pin", "pin"
        goals += [(f"{job}: large / small", large[job] / small[job], "<=", 10) for job in jobs]
        goals += [("more memory, large", large["memory"] - large["memory, no plugin"], "<=", 300)]
    for name, value, sign, goal in goals:
        met = value <= goal if sign == "<=" else value >= goal
        print(f"  {name:46}{value:8.2f}  goal {sign} {goal:<5} {'met' if met else 'MISSED'}")


if __name__ == "__main__":
    main()
