"""Reads the public C headers for fypp, so that the Fortran interfaces cannot drift from them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

NUMBERS = {
    "bool": "logical(c_bool)",
    "char": "character(kind=c_char)",
    "int": "integer(c_int)",
    "int32_t": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
    "uint64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "float": "real(c_float)",
    "double": "real(c_double)",
}
ZEROS = {"logical": ".false.", "character": "c_null_char", "integer": "0", "real": "0"}


class Variable(NamedTuple):
    """A parameter, a member of a struct, or a function's result."""

    name: str
    base: str
    const: bool
    stars: int
    extent: str


class Function(NamedTuple):
    result: Variable
    parameters: list[Variable]

    def has_result(self) -> bool:
        return self.result.base != "void" or self.result.stars > 0


def parts(pattern: str, text: str) -> tuple[str, ...]:
    """The groups of a pattern that all of the text must match."""
    match = re.fullmatch(pattern, text)
    if not match:
        raise ValueError(f"cannot read {text!r}")
    return match.groups()


def variables(declaration: str) -> Iterator[Variable]:
    """The variables of a declaration such as `const int *a, b[3]`."""
    const, base, names = parts(r"\s*(const )?(\w+)(.*)", declaration)
    for stars, name, extent in re.findall(r"((?:\* ?(?:const )?)*)(\w+)(?:\[(\w*)\])?", names):
        yield Variable(name, base, bool(const) or "const" in stars, stars.count("*"), extent)


class Headers:
    """The constants, structs and functions of some headers and of all that they include."""

    def __init__(self, folder: str, *names: str) -> None:
        self.constants: dict[str, str] = {}
        self.enums: set[str] = set()
        self.callbacks: set[str] = set()
        self.structs: dict[str, list[Variable]] = {}
        self.functions: dict[str, Function] = {}
        self.seen = {"tallvec/features.h"}  # made by configure, which must not shape the tarball
        for name in names:
            self.read(Path(folder), name)

    def read(self, folder: Path, name: str) -> None:
        if name in self.seen:
            return
        self.seen.add(name)
        text = (folder / name).read_text(encoding="utf-8")
        text = re.sub(r"/\*.*?\*/|//[^\n]*|\\\n", " ", text, flags=re.DOTALL)
        for included in re.findall(r"#include <(tallvec.*)>", text):
            self.read(folder, included)
        self.constants.update(re.findall(r"\bX\((TV_\w+), (\d+),", text))
        text = " ".join(re.sub(r"#.*", "", text).split())

        for body, enum in re.findall(r"\benum (?:\w+ )?\{(.*?)\} ?(\w*);", text):
            self.enums.add(enum)
            value = -1
            for constant, given in re.findall(r"(?:^|,) (TV_\w+)(?: = (\w+))? ?(?=,|$)", body):
                value = int(given, 0) if given else value + 1
                self.constants[constant] = str(value)
        for body, struct in re.findall(r"typedef struct \w+ \{(.*?); \} (\w+);", text):
            self.structs[struct] = [m for line in body.split(";") for m in variables(line)]
        self.callbacks.update(re.findall(r"typedef \w+ (\w+)\(", text))
        prototype = r"(typedef )?\b((?:const )?\w+ \**tv_\w+)\(([^()]*)\);"
        for typedef, head, parameters in re.findall(prototype, text):
            if not typedef and not head.startswith("return") and "MPI_" not in parameters:
                result = next(variables(head))
                listed = [v for p in parameters.split(",") for v in variables(p)]
                self.functions[result.name] = Function(result, listed)

    def is_data(self, variable: Variable) -> bool:
        """Whether Fortran knows the base type, as it does not know `void` or a handle's."""
        return variable.base in NUMBERS.keys() | self.enums | self.structs.keys()

    def fortran_type(self, variable: Variable) -> str:
        if variable.stars:
            return "type(c_funptr)" if variable.base in self.callbacks else "type(c_ptr)"
        if variable.base in self.structs:
            return f"type({variable.base})"
        return NUMBERS["int" if variable.base in self.enums else variable.base]

    def component(self, member: Variable) -> str:
        """The declaration of a struct's member, which starts as zero."""
        kind = self.fortran_type(member)
        name = f"{member.name}({member.extent})" if member.extent else member.name
        if member.base in self.structs and not member.stars:
            return f"{kind} :: {name}"
        zero = f"c_null_{kind[7:-1]}" if member.stars else ZEROS[kind.split("(")[0]]
        return f"{kind} :: {name} = {zero}"

    def dummy(self, parameter: Variable) -> str:
        """The declaration of a parameter. Data behind a const pointer is an array, and behind any
        other pointer one result; leaving either out passes NULL."""
        if parameter.stars <= (0 if self.is_data(parameter) else 1):
            return f"{self.fortran_type(parameter)}, value, intent(in) :: {parameter.name}"
        kind = self.fortran_type(parameter._replace(stars=parameter.stars - 1))
        if parameter.const:
            return f"{kind}, optional, intent(in) :: {parameter.name}(*)"
        return f"{kind}, optional, intent(inout) :: {parameter.name}"

    def is_query(self, function: Function) -> bool:
        """Whether a function only tells a property of a handle, and so is pure."""
        takes_handle = any(p.const and not self.is_data(p) for p in function.parameters)
        return takes_handle and function.has_result() and function.result.base != "tv_status"
