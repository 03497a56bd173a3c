#!/usr/bin/env python3
"""Makes a release build that is optimised by a profile of the benchmark's work.

Usage: scripts/guided_build.py [TARGET]
The program lands in target/TARGET/release, and this machine must be able to run it. Needs git, and
the llvm-profdata of rustc's own LLVM: from `rustup component add llvm-tools`, or on PATH.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import units
from bench import COMMANDS, PROJECT, once, write_edited
from shapes import SHAPES


def rustc_says(question: str) -> str:
    return subprocess.check_output(["rustc", "--print", question], cwd=PROJECT, text=True).strip()


def llvm_version(*command: str) -> list[str]:
    said = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=False).stdout
    return re.findall(r"LLVM version:? (\d+)", said)


def llvm_profdata() -> str:
    """One of another LLVM cannot read the counts, and would say so only after a whole build."""
    of_toolchain = Path(rustc_says("target-libdir")).parent / "bin"
    found = shutil.which("llvm-profdata", path=of_toolchain) or shutil.which("llvm-profdata")
    if not found or llvm_version(found, "--version") != llvm_version("rustc", "-vV"):
        sys.exit("no llvm-profdata of rustc's LLVM version: run `rustup component add llvm-tools`")
    return found


def build(target: str, flag: str) -> str:
    # Cargo joins this with a target's other flags, which RUSTFLAGS would replace.
    flags = f"target.'cfg(all())'.rustflags = {json.dumps([flag])}"
    # With a target named, build scripts are left out of the profile.
    command = ["cargo", "build", "--release", "--locked", "--target", target, "--config", flags]
    subprocess.run([*command, "--target-dir", "target"], cwd=PROJECT, check=True)
    return str(PROJECT / "target" / target / "release/terraci")


def train(terraci: str, scratch: Path) -> None:
    """Code that never runs here is optimised for size, so every kind of repository has a turn."""
    # Past 2,000 folders terraci keeps no root's files. The examples stay below that.
    write_edited(scratch / "roots", 3_000)
    units.write(scratch / "units", 300)
    runs = [(scratch / "roots", command) for command in COMMANDS]
    runs.append((scratch / "units", "graph"))
    runs += [(path, "validate") for path in (PROJECT / "examples").iterdir() if path.is_dir()]
    for _, command, make, size in SHAPES:
        make(scratch / make.__name__, size // 10)
        runs.append((scratch / make.__name__, command))
    for folder, command in runs:
        once([terraci, *command.split()], folder)


def main() -> None:
    if len(sys.argv) > 2 or any(argument.startswith("-") for argument in sys.argv[1:]):
        sys.exit(__doc__)
    for name in ("RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"):
        if name in os.environ:
            sys.exit(f"{name} would turn the profile off: use CARGO_TARGET_<TRIPLE>_RUSTFLAGS")
    target = sys.argv[1] if sys.argv[1:] else rustc_says("host-tuple")
    profdata = llvm_profdata()
    with tempfile.TemporaryDirectory() as scratch:
        counts, profile = Path(scratch, "counts"), Path(scratch, "merged.profdata")
        train(build(target, f"-Cprofile-generate={counts}"), Path(scratch))
        subprocess.run([profdata, "merge", "-o", profile, counts], check=True)
        print(build(target, f"-Cprofile-use={profile}"))


if __name__ == "__main__":
    main()
