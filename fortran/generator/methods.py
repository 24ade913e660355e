"""Works out, from a C prototype, how a method declares and converts its arguments."""

from __future__ import annotations

import re

from c_declarations import FUNCTION, Variable
from c_headers import Headers

# Arguments of these C types are class(*), so that one procedure takes numbers of any kind.
ANY_KIND = ("int64_t", "uint64_t", "double", "tv_coef")

# What a collective call passes after a refusal in Fortran, so that it fails on all ranks.
SPOILED = {"tv_multivec": "c_null_ptr", "tv_context": "c_null_ptr", "int64_t": "-1_c_int64_t"}


def parts(pattern: str, text: str) -> tuple[str, ...]:
    """The groups of a pattern that all of the text must match."""
    match = re.fullmatch(pattern, text)
    if not match:
        raise ValueError(f"cannot read {text!r}")
    return match.groups()


def typed(name: str, c_type: str) -> Variable:
    """The argument `name`, whose type a signature gives as in `const tv_multivec *`."""
    const, base, stars = parts(r"(const )?(\w+) ?(\**)", c_type)
    return Variable(name, base, bool(const), len(stars), extent="")


def split(call: str) -> list[str]:
    """["f", "a", "g(b, c)"] from "f(a, g(b, c))"."""
    name, inside = parts(r"(\w+)\((.*)\)", call)
    return [name] + [a.strip() for a in re.findall(r"(?:[^,()]|\([^()]*\))+", inside)]


class Method:
    """The parts of one specific procedure. `method` in macros.fypp describes the notation."""

    def __init__(self, headers: Headers, signature: str, call: str, declared: str) -> None:
        self.headers = headers
        self.name, *arguments = split(signature)
        self.function, *self.actuals = split(call)
        self.dummies: list[str] = []
        self.declarations: list[str] = []
        self.locals: list[str] = []
        self.conversions: list[str] = []
        self.converted = {"self": ""}

        by_hand = re.findall(r"\w+", " ".join(re.findall(r"::(.*)", declared)))
        for argument in arguments:
            notation = r"(\[)?(\w+)(?:: ([\w *]+))?(?:=(.*?))?\]?"
            optional, name, c_type, default = parts(notation, argument)
            self.dummies.append(name)
            if name not in by_hand:
                parameter = typed(name, c_type) if c_type else self.parameter(name)
                if parameter is None:
                    raise ValueError(f"{signature}: {call} does not tell the type of {name}")
                if not self.can_convert(parameter):
                    raise ValueError(f"{signature}: {name} needs a declaration of its own")
                self.add(parameter._replace(name=name), bool(optional), default)

        self.creates = "new" in self.actuals
        self.uses_self = bool(re.search(r"\bself\b", call))
        passed = self.parameter("self")
        self.changes_self = self.creates or (passed is not None and is_output(passed))

    def parameter(self, name: str) -> Variable | None:
        """The C parameter whose actual argument starts with `name`."""
        function = self.headers.functions.get(self.function)
        for parameter, actual in zip(function.parameters if function else [], self.actuals):
            if re.match(rf"{name}\b", actual):
                return parameter
        return None

    def can_convert(self, parameter: Variable) -> bool:
        """Procedures are not converted, nor are arrays but those of indices, letters or handles."""
        if parameter.base == FUNCTION:
            return False
        if self.headers.is_by_value(parameter) or not self.headers.is_array(parameter):
            return True
        if parameter.base in self.headers.handles:
            return parameter.const and parameter.stars == 2
        return parameter.const and parameter.stars == 1 and parameter.base in ("int64_t", "char")

    def add(self, parameter: Variable, optional: bool, default: str | None) -> None:
        name, intent, shape = parameter.name, "in", ""
        c_type = declared = self.headers.fortran_type(parameter)
        convert = f'call convert({name}, "{name}", {name}_c, status)'
        if parameter.base in ANY_KIND and not parameter.stars:
            declared = "class(*)"
        elif parameter.base == "bool" and not parameter.stars:
            declared, convert = "logical", f"{name}_c = logical({name}, c_bool)"
        elif parameter.base == "char":
            declared = "character(len=*)"
            if parameter.stars:
                c_type = "character(len=:, kind=c_char), allocatable"
                convert = f"{name}_c = trim({name})//c_null_char"
        elif parameter.base == "int64_t" and parameter.const:
            declared, shape, c_type = "class(*)", "(:)", "integer(c_int64_t), allocatable"
        elif parameter.stars and self.headers.is_data(parameter):
            declared = self.headers.fortran_type(parameter._replace(stars=0))
            intent, convert = "in" if parameter.const else "inout", ""
        elif parameter.stars == 1 and parameter.base != "void":
            declared, default = f"type({parameter.base})", "c_null_ptr"
            intent = "inout" if is_output(parameter) else "in"
        elif parameter.stars == 2 and parameter.const:
            declared, shape, c_type = f"type({parameter.base})", "(:)", "type(c_ptr), allocatable"
        elif parameter.stars == 2:
            intent, convert = "inout", ""
        else:
            convert = f"{name}_c = {name}" if optional else ""

        attributes = "optional, " * optional + f"intent({intent})"
        self.declarations.append(f"{declared}, {attributes} :: {name}{shape}")
        if convert:
            self.converted[name] = parameter.base + shape
            self.locals.append(f"{c_type} :: {name}_c{shape}")
            if optional:
                self.conversions.append(f"{name}_c = {default}")
            self.conversions.append(f"if (present({name})) " * optional + convert)

    def call(self, spoiled: bool = False) -> str:
        names = rf"(?<!%)\b({'|'.join(self.converted)})\b(?!%)"
        actuals = [
            SPOILED[self.converted[a]]
            if spoiled and self.converted.get(a) in SPOILED
            else re.sub(names, r"\1_c", a)
            for a in self.actuals
        ]
        return f"{self.function}({', '.join(actuals)})"


def is_output(parameter: Variable) -> bool:
    return parameter.base == "tv_multivec" and not parameter.const
