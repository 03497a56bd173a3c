#!/usr/bin/env python3
"""Measures speed and memory, and prints the tables of docs/performance.md.

Usage: scripts/bench.py [REPOSITORY]...     all tables
       scripts/bench.py --shapes            only the awkward shapes
       scripts/bench.py --terragrunt        only the comparison with Terragrunt
TERRACI names a binary; otherwise one is built. Needs ripgrep and Terragrunt on PATH. Nothing else
should be running.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
import units
from monorepo import root_id, write
from shapes import AFFECTED, SHAPES, commit_all

PROJECT = Path(__file__).resolve().parents[1]
RIPGREP = [
    "rg",
    "--no-ignore",
    "--count",
    "--glob",
    "*.tf",
    "--glob",
    "*.tfvars",
    "remote_state",
    ".",
]
COMMANDS = ("graph --format dot", "generate -o child.yml", "validate", AFFECTED)
ROUNDS = 7


def built() -> str:
    if given := os.environ.get("TERRACI"):
        return str(Path(given).resolve())
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=PROJECT, check=True)
    return str(PROJECT / "target/release/terraci")


def once(command: list[str], folder: Path) -> tuple[float, int]:
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        sys.exit(f"{command} ended with {child.returncode} in {folder}")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def compared(one: list[str], other: list[str], folder: Path) -> tuple[float, float, int]:
    """The median seconds of `one`, its median ratio to `other`, and its megabytes."""
    pairs = [(once(one, folder), once(other, folder)) for _ in range(ROUNDS + 1)][1:]
    return (
        statistics.median(ours[0] for ours, _ in pairs),
        statistics.median(ours[0] / theirs[0] for ours, theirs in pairs),
        max(ours[1] for ours, _ in pairs),
    )


def write_edited(folder: Path, roots: int) -> None:
    """A monorepo with one commit, and one root changed since."""
    write(folder, roots)
    commit_all(folder)
    with (folder / root_id(50) / "main.tf").open("a") as file:
        file.write("locals {}\n")


def print_commands(terraci: str, scratch: Path, repositories: list[str]) -> None:
    large, small = scratch / "large", scratch / "small"
    write_edited(large, 10_000)
    write(small, 1_000)
    os.sync()  # Writing the files out would compete with the first runs.
    runs = [("10,000 roots", large, text) for text in COMMANDS]
    runs.append(("1,000 roots", small, "graph"))
    runs += [(Path(name).name, Path(name), "graph") for name in repositories]
    print("| Repository | Command | Time | Times ripgrep | Memory |\n|---|---|--:|--:|--:|")
    for title, folder, text in runs:
        seconds, ratio, memory = compared([terraci, *text.split()], RIPGREP, folder)
        print(f"| {title} | `{text}` | {seconds * 1000:.0f} ms | {ratio:.1f} | {memory} MB |")
    graph = [terraci, "graph"]
    one, two = (["env", f"RAYON_NUM_THREADS={threads}", *graph] for threads in (1, 2))
    print(f"\nTwo threads are {compared(one, two, large)[1]:.2f} times as fast as one.")
    growth = compared(graph, [*graph, "--dir", str(small)], large)[1]
    print(f"10,000 roots take {growth:.1f} times as long as 1,000.\n")


def print_terragrunt(terraci: str, scratch: Path) -> None:
    folder = scratch / "units"
    units.write(folder, 1_000)
    ours = [terraci, "graph", "--format", "json"]
    theirs = ["terragrunt", "find", "--dag", "--dependencies", "--json"]
    graph, found = (json.loads(subprocess.check_output(one, cwd=folder)) for one in (ours, theirs))
    edges = {(edge["from"], edge["to"]) for edge in graph["edges"]}
    if edges != {(unit["path"], to) for unit in found for to in unit.get("dependencies", [])}:
        sys.exit("terraci and Terragrunt find different edges")
    seconds, ratio, _ = compared(ours, theirs, folder)
    print(
        f"1,000 Terragrunt units with the same {len(edges):,} edges: {seconds * 1000:.0f} ms,"
        f" {1 / ratio:.0f} times as fast as `{' '.join(theirs)}`.\n"
    )


def print_shapes(terraci: str, scratch: Path) -> None:
    print("| Shape | Size | Command | Time | At half the size | Memory |")
    print("|---|--:|---|--:|--:|--:|")
    for title, command, make, size in SHAPES:
        times, memory = [], 0
        for count in (size, size // 2):
            folder = scratch / f"{make.__name__}{count}"
            make(folder, count)
            runs = [once([terraci, *command.split()], folder) for _ in range(ROUNDS)]
            times.append(f"{statistics.median(seconds for seconds, _ in runs) * 1000:.0f} ms")
            memory = max(memory, *(megabytes for _, megabytes in runs))
        name = command.split()[0]
        print(f"| {title} | {size:,} | `{name}` | {' | '.join(times)} | {memory} MB |", flush=True)


def main() -> None:
    only = {"--shapes": print_shapes, "--terragrunt": print_terragrunt}
    table = only.get(sys.argv[1]) if sys.argv[1:] else None
    if table is None and not shutil.which("rg"):
        sys.exit("rg is not on PATH: install ripgrep")
    if table is not print_shapes and not shutil.which("terragrunt"):
        sys.exit("terragrunt is not on PATH: run `. scripts/tools.sh` first")
    terraci = built()
    with tempfile.TemporaryDirectory() as scratch:
        if table:
            table(terraci, Path(scratch))
            return
        print_commands(terraci, Path(scratch), sys.argv[1:])
        print_terragrunt(terraci, Path(scratch))
        print_shapes(terraci, Path(scratch))


if __name__ == "__main__":
    main()
