"""Reads tallvec_psblas.h for fypp, so that the Fortran interfaces cannot drift from it."""

import re
from collections.abc import Iterator
from pathlib import Path

from c_declarations import Function, Variable
from c_headers import NUMBERS, variables

# Name in the routines, spgpu's letter, element type, its real type.
ELEMENTS = [
    ("Int", "I", "int", "int"),
    ("Float", "S", "float", "float"),
    ("Double", "D", "double", "double"),
    ("FloatComplex", "C", "cuFloatComplex", "float"),
    ("DoubleComplex", "Z", "cuDoubleComplex", "double"),
]
SCALARS = {
    **NUMBERS,
    "unsigned": "integer(c_int)",
    "tv_status": "integer(c_int)",
    "tv_psblas_bytes": "integer(tv_psblas_bytes)",
    "tv_psblas_long_bytes": "integer(tv_psblas_long_bytes)",
    "cuFloatComplex": "complex(c_float_complex)",
    "cuDoubleComplex": "complex(c_double_complex)",
    "MultiVectorDeviceParams": "type(MultiVectorDeviceParams)",
}
HANDLES = {"spgpuHandle_t", "cudaStream_t", "cublasHandle_t"}


def texts(folder: Path) -> Iterator[str]:
    """The header, and its two templates written out for each element type."""
    yield (folder / "tallvec_psblas.h").read_text(encoding="utf-8")
    for template, elements in ("storage", ELEMENTS), ("arithmetic", ELEMENTS[1:]):
        for name, letter, element, real in elements:
            text = (folder / f"tallvec/psblas_{template}.h").read_text(encoding="utf-8")
            text = re.sub(r"TV_TYPED(?:_AS)?\((\w+)(?:,\s*(\w+))?\)", rf"\1{name}\2", text)
            text = re.sub(r"TV_SPGPU\((\w+)\)", rf"spgpu{letter}\1", text)
            yield text.replace("TV_T ", f"{element} ").replace("TV_R ", f"{real} ")


def functions(folder: str) -> dict[str, Function]:
    found = {}
    for text in texts(Path(folder)):
        for head, listed in re.findall(r"^(\w+ \w+)\(([^()]*)\);", text, flags=re.MULTILINE):
            result = next(variables(head))
            parameters = [v for p in " ".join(listed.split()).split(",") for v in variables(p)]
            found[result.name] = Function(result, parameters)
    return found


def fortran_type(variable: Variable) -> str:
    return "type(c_ptr)" if variable.base in HANDLES else SCALARS[variable.base]


def dummy(routine: str, parameter: Variable) -> str:
    """Typed host data is an array; device memory, handles and untyped memory are type(c_ptr)."""
    name, base = parameter.name, parameter.base
    if parameter.stars == 0:
        return f"{fortran_type(parameter)}, value, intent(in) :: {name}"
    if parameter.stars == 2 or base in HANDLES:
        return f"type(c_ptr), intent(out) :: {name}"
    if base == "MultiVectorDeviceParams":
        return f"{SCALARS[base]}, intent(in) :: {name}"
    if base == "char" or (base != "void" and name in ("host", "res")):
        intent = "in" if routine.startswith("write") else "inout"
        return f"{SCALARS[base]}, intent({intent}) :: {name}(*)"
    return f"type(c_ptr), value, intent(in) :: {name}"
