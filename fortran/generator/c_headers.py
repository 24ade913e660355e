"""Gives fypp the Fortran form of the public C headers, so that the interfaces cannot drift."""

from c_declarations import FUNCTION, Declarations, Function, Variable, binding
from c_source import Unbindable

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

# Fortran has tv_comm_create_fortran, the constructor tv_coef and its own formats in place of these.
LEFT_OUT = {"tv_comm_create", "tv_complex", "tv_fail", "tv_negated", "tv_output_print", "tv_real"}

# C does not say whether a function writes one value through a pointer or many. An array is declared
# as `name[]`. One value is named after its type, as in `tv_method *method`, or has a name from here.
SINGLE_VALUES = {"answer", "bytes", "count", "rank", "share"}
SINGLE_POINTERS = {"a", "clone", "device_alias", "file", "handle", "m", "memory", "view", "x"}


class Headers(Declarations):
    """The declarations of a header, all of which have a Fortran form."""

    def __init__(self, folder: str, header: str) -> None:
        super().__init__(folder, header, LEFT_OUT)
        plain = Declarations(folder, header, LEFT_OUT, with_features=False)
        ours = {**self.constants, **self.structs, **self.functions}
        theirs = {**plain.constants, **plain.structs, **plain.functions}
        for name in {**ours, **theirs}:
            with binding(name):
                if ours.get(name) != theirs.get(name):
                    raise Unbindable("it depends on configure; see LEFT_OUT in c_headers.py")
                self.check(name)

    def check(self, name: str) -> None:
        for member in self.structs.get(name, []):
            self.component(member)
        if name in self.functions:
            function = self.functions[name]
            if function.has_result():
                self.fortran_type(function.result)
            for parameter in function.parameters:
                self.dummy(parameter)

    def is_data(self, variable: Variable) -> bool:
        """Whether Fortran knows the base type, as it does not know `void` or a handle's."""
        return variable.base in NUMBERS.keys() | self.enums | self.structs.keys()

    def is_by_value(self, parameter: Variable) -> bool:
        return parameter.stars <= (0 if self.is_data(parameter) else 1) and not parameter.extent

    def is_array(self, parameter: Variable) -> bool:
        """Whether a parameter that is passed by reference stands for several values."""
        if parameter.extent or (parameter.base == "char" and parameter.stars == 1):
            return True
        if parameter.base.endswith(f"_{parameter.name}"):
            return False
        if parameter.const:
            return True
        if parameter.name in (SINGLE_VALUES if parameter.stars == 1 else SINGLE_POINTERS):
            return False
        raise Unbindable(
            f"if {parameter.name} is an array, declare it as {parameter.name}[]; "
            "if it is one value, add its name to SINGLE_VALUES or SINGLE_POINTERS in c_headers.py"
        )

    def fortran_type(self, variable: Variable) -> str:
        if variable.base == FUNCTION and variable.stars == 1:
            return "type(c_funptr)"
        is_opaque = variable.base in {"void", FUNCTION} | self.handles
        if variable.stars and (is_opaque or self.is_data(variable)):
            return "type(c_ptr)"
        if not self.is_data(variable):
            raise Unbindable(f"the type `{variable.base}` of {variable.name} is not known")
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
        """The declaration of a parameter. Leaving out one that goes by reference passes NULL."""
        if self.is_by_value(parameter):
            return f"{self.fortran_type(parameter)}, value, intent(in) :: {parameter.name}"
        kind = self.fortran_type(parameter._replace(stars=parameter.stars - 1))
        intent = "in" if parameter.const else "inout"
        shape = f"({parameter.extent or '*'})" if self.is_array(parameter) else ""
        return f"{kind}, optional, intent({intent}) :: {parameter.name}{shape}"

    def is_query(self, function: Function) -> bool:
        """Whether a function only tells a property of a handle, and so is pure."""
        takes_handle = any(p.base in self.handles for p in function.parameters)
        only_reads = all(p.const or not p.stars for p in function.parameters)
        tells = function.has_result() and function.result.base != "tv_status"
        return takes_handle and only_reads and tells
