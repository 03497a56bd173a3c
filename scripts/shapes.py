"""Repositories of awkward shapes, on which time must grow no faster than size."""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from monorepo import backend, read, save


class Shape(NamedTuple):
    title: str
    command: str
    make: Callable[[Path, int], None]
    size: int


def commit_all(folder: Path) -> None:
    settings = ["user.name=bench", "user.email=bench@example.com", "gc.auto=0"]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    for command in ("init -q", "add -A", "commit -q -m base"):
        subprocess.run([*git, *command.split()], cwd=folder, check=True)


def root(folder: Path, name: str, code: str = "") -> None:
    save(folder / name, {"main.tf": backend(name) + code})


def chain(folder: Path, size: int) -> None:
    for at in range(size):
        root(folder, f"r{at}", read("up", f"r{at - 1}") if at else "")


def hub(folder: Path, size: int) -> None:
    for at in range(size):
        root(folder, f"r{at}")
    root(folder, "hub", "".join(read(f"r{at}", f"r{at}") for at in range(size)))


def partly_known(folder: Path, size: int) -> None:
    for at in range(size):
        code = 'variable "env" {}\n' + read("up", f"${{var.env}}/r{at // 2}")
        root(folder, f"prod/r{at}", code)


def local_chain(folder: Path, size: int) -> None:
    links = "".join(f"  x{at + 1} = lower(local.x{at})\n" for at in range(size))
    root(folder, "a")
    root(folder, "b", f'locals {{\n  x0 = "a"\n{links}}}\n' + read("up", f"${{local.x{size}}}"))


def diamond(folder: Path, size: int) -> None:
    def calls(level: int) -> str:
        return "".join(f'module "{name}" {{\n  source = "../m{level}"\n}}\n' for name in "ab")

    root(folder, "a")
    root(folder, "b", calls(0))
    for level in range(size):
        save(folder / f"m{level}", {"main.tf": calls(level + 1)})
    save(folder / f"m{size}", {"main.tf": read("up", "a")})


def dense_cycle(folder: Path, size: int) -> None:
    names = [f"r{at}" for at in range(round(size**0.5))]
    for name in names:
        root(folder, name, "".join(read(other, other) for other in names))


def long_key(folder: Path, size: int) -> None:
    save(folder / "a", {"main.tf": 'terraform {\n  backend "s3" {}\n}\n'})
    root(folder, "b", read("up", "a-" * (size // 2)))


def rule_for_each_root(folder: Path, size: int) -> None:
    for at in range(size):
        root(folder, f"r{at}", 'variable "n" {}\n')
    rules = "".join(f"  - {{ match: r{at}, vars: {{ n: x{at} }} }}\n" for at in range(size))
    edges = "".join(f"    - {{ from: r{at}, to: r{at - 1} }}\n" for at in range(1, size))
    save(folder, {"terraci.yaml": f"roots:\n{rules}dependencies:\n  add:\n{edges}"})


def lookups(folder: Path, size: int) -> None:
    def blocks(kind: str, first: int) -> str:
        return "".join(
            f'{kind} "aws_ssm_parameter" "p{at}" {{\n  name = "/p/{at}"\n}}\n'
            for at in range(first, first + 10)
        )

    for first in range(0, size, 10):
        root(folder, f"maker{first}", blocks("resource", first))
        root(folder, f"user{first}", blocks("data", first))


def minified_json(folder: Path, size: int) -> None:
    reads = {
        f"r{at}": {"backend": "s3", "config": {"bucket": "states", "key": f"gone{at}"}}
        for at in range(size)
    }
    root(folder, "a")
    save(folder / "a", {"reads.tf.json": json.dumps({"data": {"terraform_remote_state": reads}})})


def many_deployments(folder: Path, size: int) -> None:
    root(folder, "a")
    state = read("up", "a").replace("  backend =", "  workspace = terraform.workspace\n  backend =")
    root(folder, "b", state)
    names = "".join(f"      w{at}: {{ workspace: w{at} }}\n" for at in range(size))
    save(folder, {"terraci.yaml": f'roots:\n  - match: "*"\n    deployments:\n{names}'})


def changed_module(folder: Path, size: int) -> None:
    for at in range(size):
        root(folder, f"r{at}", 'module "m" {\n  source = "../modules/m"\n}\n')
    save(folder / "modules/m", {"main.tf": 'variable "unused" {\n  default = 1\n}\n'})
    commit_all(folder)
    save(folder / "modules/m/files", {f"f{at}.txt": "new" for at in range(5 * size)})


def partly_known_files(folder: Path, size: int) -> None:
    for at in range(size):
        name = f"../data/${{var.env}}-{at}.json"
        root(
            folder, f"r{at}", f'variable "env" {{}}\noutput "o" {{\n  value = file("{name}")\n}}\n'
        )
    commit_all(folder)
    save(folder / "data", {f"f{at}.txt": "new" for at in range(5 * size)})


def half_deleted(folder: Path, size: int) -> None:
    chain(folder, size)
    commit_all(folder)
    for at in range(0, size, 2):
        shutil.rmtree(folder / f"r{at}")


def shared_var_files(folder: Path, size: int) -> None:
    for at in range(size):
        root(folder, f"r{at}", 'variable "env" {}\n' + read("up", f"${{var.env}}/r{at // 2}"))
    save(folder / "env", {f"e{at}.tfvars": f'env = "e{at}"\n' for at in range(60)})


AFFECTED = "affected --base-ref HEAD"
SHAPES = [
    Shape("A chain of roots", "graph", chain, 20_000),
    Shape("One root that reads all others", "graph", hub, 5_000),
    Shape("Roots with partly known keys", "graph", partly_known, 5_000),
    Shape("Locals in a chain", "graph", local_chain, 10_000),
    Shape("Levels of libraries in a diamond", "graph", diamond, 30),
    Shape("Reads in a cycle of all with all", "graph", dense_cycle, 40_000),
    Shape("Bytes in a key `a-a-a-…`", "graph", long_key, 64_000),
    Shape("Roots with a rule and an added edge each", "graph", rule_for_each_root, 4_000),
    Shape("Lookups, and as many resources", "graph", lookups, 20_000),
    Shape("Findings in a .tf.json of one line", "validate", minified_json, 10_000),
    Shape("Deployments of each of two roots", "explain b a", many_deployments, 8_000),
    Shape("Callers of a module with five new files for each", AFFECTED, changed_module, 4_000),
    Shape("Partly known file names, five new files for each", AFFECTED, partly_known_files, 4_000),
    Shape("Roots, of which half are deleted", AFFECTED, half_deleted, 4_000),
    Shape("Roots that share 60 var files", "init --dry-run", shared_var_files, 1_000),
]
