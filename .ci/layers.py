"""Holds the files named on the command line to the layout of docs/architecture.md."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# From the top down: a layer includes only itself and those after it. A folder that is not named
# here belongs to the nearest one above it in the tree that is.
LAYERS = [
    "fortran",
    "solver/io",
    "solver/krylov",
    "solver/preconditioners",
    "solver/operator",
    "solver/distributed",
    "solver/comm",
    "cuda/psblas",
    "cuda/sparse",
    "cuda/dense",
    "cuda/transfer",
    "cuda/vector",
    "cuda/runtime",
    "spgpu/gpu/backend.c",
    "spgpu/gpu/multigrid",
    "spgpu/gpu/krylov",
    "spgpu/gpu/sparse",
    "spgpu/gpu/setup",
    "spgpu/gpu/block",
    "spgpu/gpu/vector",
    "spgpu/gpu/runtime",
    "spgpu/host",
    "spgpu/formulas",
    "spgpu/ops",
    "base",
    "include",
]

# These stand where a user's program does: they see their own headers and the installed ones.
CLIENTS = ["tools/solve", "tools/bench", "examples", "sundials"]

# Tests may look inside any layer.
UNLAYERED = ["test", ".ci"]

MOST_FILES_IN_A_FOLDER = 35
SOURCE_SUFFIXES = {".c", ".h", ".cu", ".cuh", ".cpp"}

# A template is included through a macro, which names it.
INCLUDE = re.compile(r'\s*#\s*(?:include|define\s+\w+)\s*["<]([\w./-]+\.(?:h|cuh|c|cu))[">]')
HOST_BACK_END = re.compile(r"\btvk_host_\w+|spgpu/host/")


def part_of(path: Path, parts: list[str]) -> str | None:
    """Gives the first of `parts` that holds the path."""
    return next((part for part in parts if path.is_relative_to(part)), None)


def included_file(source: Path, line: str) -> Path | None:
    """Gives the project's file that a line includes. Installed and system headers give None."""
    match = INCLUDE.match(line)
    if not match:
        return None
    for folder in (source.parent, Path()):
        candidate = folder / match[1]
        if candidate.is_file() and match[1] != "config.h":
            return candidate.resolve().relative_to(Path.cwd())
    return None


def may_include(own: str, header: Path) -> bool:
    """Tells whether a file of the layer or client `own` may include the header."""
    allowed = [own] if own in CLIENTS else LAYERS[LAYERS.index(own) :]
    return part_of(header, allowed) is not None


def faults_of_source(source: Path) -> Iterator[str]:
    """Finds what a source file takes from where it must not."""
    own = part_of(source, LAYERS + CLIENTS)
    if own is None:
        yield f"{source}: its folder has no place among the layers of .ci/layers.py"
        return
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), start=1):
        header = included_file(source, line)
        if header and not may_include(own, header):
            reason = "is not installed" if own in CLIENTS else f"is not below {own}"
            yield f"{source}:{number}: {header} {reason}"
        if source.is_relative_to("spgpu/gpu") and HOST_BACK_END.search(line):
            yield f"{source}:{number}: GPU code names the host back end"


def faults_of_folders(files: list[Path]) -> Iterator[str]:
    """Finds the folders that have grown past one topic."""
    for folder, count in Counter(file.parent for file in files).items():
        if count > MOST_FILES_IN_A_FOLDER:
            yield f"{folder}: {count} files are more than {MOST_FILES_IN_A_FOLDER}; split it by topic"


def main() -> int:
    """Prints each fault, and fails if there is one."""
    files = [Path(name) for name in sys.argv[1:]]
    faults = list(faults_of_folders(files))
    for file in files:
        if file.suffix in SOURCE_SUFFIXES and not part_of(file, UNLAYERED):
            faults.extend(faults_of_source(file))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
