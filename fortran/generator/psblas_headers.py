"""Reads tallvec_psblas.h for fypp, so that the Fortran interfaces cannot drift from it."""

from c_declarations import FUNCTION, Declarations, Function, Variable, binding
from c_headers import LEFT_OUT, NUMBERS
from c_source import Unbindable

SCALARS = {
    **NUMBERS,
    "unsigned": "integer(c_int)",
    "tv_status": "integer(c_int)",
    "cuFloatComplex": "complex(c_float_complex)",
    "cuDoubleComplex": "complex(c_double_complex)",
    "MultiVectorDeviceParams": "type(MultiVectorDeviceParams)",
}


def functions(folder: str) -> dict[str, Function]:
    """The header's own functions, without those of tallvec.h."""
    included = Declarations(folder, "tallvec.h", LEFT_OUT).functions
    found = Declarations(folder, "tallvec_psblas.h", LEFT_OUT | included.keys()).functions
    for name, function in found.items():
        with binding(name):
            if function.has_result():
                fortran_type(function.result)
            for parameter in function.parameters:
                dummy(name, parameter)
    return found


def fortran_type(variable: Variable) -> str:
    if variable.stars:
        return "type(c_funptr)" if variable.base == FUNCTION else "type(c_ptr)"
    if variable.base not in SCALARS:
        raise Unbindable(f"the type `{variable.base}` of {variable.name} is not known")
    return SCALARS[variable.base]


def dummy(routine: str, parameter: Variable) -> str:
    """Typed host data is an array; device memory, handles and untyped memory are type(c_ptr)."""
    name, base = parameter.name, parameter.base
    is_on_host = base == "char" or (base != "void" and name in ("host", "res")) or parameter.extent
    target = parameter._replace(stars=parameter.stars - 1)
    if parameter.stars and is_on_host:
        intent = "in" if routine.startswith("write") or parameter.const else "inout"
        return f"{fortran_type(target)}, intent({intent}) :: {name}(*)"
    if parameter.stars == 2:
        return f"{fortran_type(target)}, intent(out) :: {name}"
    if parameter.stars and base == "MultiVectorDeviceParams":
        return f"{fortran_type(target)}, intent(in) :: {name}"
    return f"{fortran_type(parameter)}, value, intent(in) :: {name}"
