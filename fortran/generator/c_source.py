"""Preprocesses and parses a C header, and evaluates its constant expressions."""

# mypy: disable-error-code="import-not-found, import-untyped"
import linecache
import operator
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast, c_generator, c_parser

# These stand in for the system's headers, so that no machine shapes the tarball's Fortran.
SYSTEM_TYPES = {
    "mpi.h": ["MPI_Comm"],
    "stdbool.h": ["bool"],
    "stddef.h": ["size_t"],
    "stdint.h": [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)],
}
UNARY: dict[str, Callable[[int], int]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
}
BINARY = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


class Unbindable(Exception):
    """A declaration that has no certain meaning in Fortran."""


def text_of(node: Any) -> str:
    return " ".join(c_generator.CGenerator().visit(node).split())


def preprocess(folder: Path, header: str, with_features: bool) -> str:
    """The header's text, in which a macro that stands for a value has become an enumerator."""
    features = re.findall(r"@(\w+)@", (folder / "tallvec/features.h.in").read_text("utf-8"))
    stubs = {"tallvec/features.h": [f"#define {name} {with_features:d}" for name in features]}
    for name, types in SYSTEM_TYPES.items():
        stubs[name] = [f"typedef int {system_type};" for system_type in types]

    with tempfile.TemporaryDirectory() as system:
        Path(system, "tallvec").mkdir()
        for name, lines in stubs.items():
            Path(system, name).write_text("\n".join(["#pragma once", *lines, ""]), "utf-8")
        command = shlex.split(os.environ.get("CPP", "cc -E"))
        command += ["-std=c11", "-nostdinc", "-U__GNUC__", "-dD", f"-I{system}", f"-I{folder}"]
        text = subprocess.check_output([*command, folder / header], encoding="utf-8")

    def enumerator(macro: re.Match[str]) -> str:
        name, body = macro.groups()
        is_public = not name.startswith("_") and name not in features
        is_lasting = f"\n#undef {name}\n" not in text
        return f"enum {{ {name} = {body} }};" if is_public and is_lasting else ""

    valued = re.sub(r"(?m)^#define (\w+) (\S.*)", enumerator, text)
    return re.sub(r"(?m)^#(define|undef) .*", "", valued)


def parse(folder: Path, header: str, with_features: bool) -> list[Any]:
    """The declarations of a header and of the project's headers that it includes."""
    try:
        unit = CParser().parse(preprocess(folder, header, with_features))
    except c_parser.ParseError as error:
        place = re.match(r"(.*?):(\d+)", str(error))
        line = linecache.getline(place[1], int(place[2])).strip() if place else ""
        raise Unbindable(f"{error}: cannot parse `{line}`") from None
    return [node for node in unit.ext if Path(node.coord.file).name not in SYSTEM_TYPES]


def evaluate(expression: Any, constants: dict[str, int]) -> int:
    """The value of a constant expression. No step may overflow an int, or wrap an unsigned one."""
    lowest = 0 if re.search(r"\b\d\w*[uU]", text_of(expression)) else -(2**31)

    def value_of(node: Any) -> int:
        value: int
        if isinstance(node, c_ast.Constant) and node.type.endswith("int") and node.value[0] != "'":
            digits = node.value.rstrip("uUlL")
            value = int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
        elif isinstance(node, c_ast.ID) and node.name in constants:
            value = constants[node.name]
        elif isinstance(node, c_ast.UnaryOp) and node.op in UNARY:
            value = UNARY[node.op](value_of(node.expr))
        elif isinstance(node, c_ast.BinaryOp) and node.op in BINARY:
            value = BINARY[node.op](value_of(node.left), value_of(node.right))
        else:
            raise Unbindable(f"cannot evaluate `{text_of(node)}` as an integer")
        if not lowest <= value < 2**31:
            raise Unbindable(f"`{text_of(node)}` does not fit an int")
        return value

    return value_of(expression)
