"""Collects the constants, types and functions of a C header, and refuses all that is none of them."""

# mypy: disable-error-code="import-not-found, import-untyped"
from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from c_source import Unbindable, evaluate, parse, text_of
from pycparser import c_ast

# The base type of a pointer to any function.
FUNCTION = "function"


class Variable(NamedTuple):
    """A parameter, a member of a struct, or a function's result."""

    name: str
    base: str
    const: bool  # whether that which it points to directly is const
    stars: int  # a parameter that is an array counts as a pointer
    extent: str  # of an array, as Fortran writes it: "3", "3, 2" or "*"


class Function(NamedTuple):
    result: Variable
    parameters: list[Variable]

    def has_result(self) -> bool:
        return self.result.base != "void" or self.result.stars > 0


@contextmanager
def binding(what: str) -> Iterator[None]:
    """Puts the declaration at hand into the message of a refusal."""
    try:
        yield
    except Unbindable as cause:
        raise Unbindable(f"no Fortran binding for {what}: {cause}") from None


class Declarations:
    """What a header declares, with all of configure's features on or off."""

    def __init__(
        self, folder: str, header: str, left_out: Collection[str] = (), with_features: bool = True
    ) -> None:
        self.constants: dict[str, int] = {}
        self.enums: set[str] = set()
        self.handles: set[str] = set()
        self.structs: dict[str, list[Variable]] = {}
        self.functions: dict[str, Function] = {}
        self.aliases: dict[str, Any] = {}
        self.tags: dict[str, str] = {}
        for node in parse(Path(folder), header, with_features):
            declaration = getattr(node, "decl", node)
            name = getattr(declaration, "name", None)
            if name not in left_out:
                with binding(f"{name or text_of(declaration)} at {node.coord}"):
                    self.add(declaration)

    def add(self, node: Any) -> None:
        if isinstance(node, c_ast.Typedef):
            named = node.type.type if isinstance(node.type, c_ast.TypeDecl) else None
            if isinstance(named, (c_ast.Enum, c_ast.Struct)):
                self.add_type(named, node.name)
            else:
                self.aliases[node.name] = node.type
        elif not isinstance(node, c_ast.Decl):
            raise Unbindable("it is no declaration")
        elif isinstance(node.type, (c_ast.Enum, c_ast.Struct)):
            self.add_type(node.type, self.tags.get(node.type.name, node.type.name))
        elif not isinstance(node.type, c_ast.FuncDecl):
            raise Unbindable("it is no function, struct or enum")
        elif "static" in node.storage or "inline" in node.funcspec:
            raise Unbindable("an inline function has no symbol; see LEFT_OUT in c_headers.py")
        else:
            result = self.variable(node.name, node.type.type)
            self.functions[node.name] = Function(result, self.parameters(node.type.args))

    def add_type(self, node: Any, name: str) -> None:
        if node.name and self.tags.setdefault(node.name, name) != name:
            raise Unbindable(f"the type already has the name {self.tags[node.name]}")
        if isinstance(node, c_ast.Enum):
            self.enums.add(name)
            value = -1
            for constant in node.values.enumerators if node.values else []:
                value = evaluate(constant.value, self.constants) if constant.value else value + 1
                self.constants[constant.name] = value
        elif node.decls is None:
            self.handles.add(name)
        else:
            self.structs[name] = [self.member(member) for member in node.decls]

    def member(self, node: Any) -> Variable:
        if not getattr(node, "name", None) or node.bitsize or node.align:
            raise Unbindable(f"`{text_of(node)}` is a bit-field, is aligned or has no name")
        member = self.variable(node.name, node.type)
        if "*" in member.extent:
            raise Unbindable(f"{node.name} has no fixed size")
        return member

    def parameters(self, listed: Any) -> list[Variable]:
        if listed and text_of(listed) == "void":
            return []
        if not listed or not all(isinstance(node, c_ast.Decl) for node in listed.params):
            raise Unbindable("it needs a fixed list of named parameters")
        return [self.parameter(node) for node in listed.params]

    def parameter(self, node: Any) -> Variable:
        parameter = self.variable(node.name, node.type)
        decays = parameter.extent or (parameter.base == FUNCTION and not parameter.stars)
        return parameter._replace(stars=parameter.stars + 1) if decays else parameter

    def variable(self, name: str, node: Any) -> Variable:
        """Walks from a declarator through arrays, pointers and typedefs down to the base type."""
        extents: list[str] = []
        is_const = [False]  # for the variable or its elements, then for each thing pointed to
        base = ""
        while not base:
            is_const[-1] |= "const" in getattr(node, "quals", [])
            if isinstance(node, c_ast.FuncDecl):
                base = FUNCTION
            elif isinstance(node, c_ast.PtrDecl):
                is_const.append(False)
            elif isinstance(node, c_ast.ArrayDecl):
                if len(is_const) > 1:
                    raise Unbindable(f"{name} points to an array")
                extents.insert(0, str(evaluate(node.dim, self.constants)) if node.dim else "*")
            elif not isinstance(node, c_ast.TypeDecl):
                base = self.type_name(node)
            if base in self.aliases:
                base, node = "", self.aliases[base]
            elif not base:
                node = node.type
        stars = len(is_const) - 1
        const = is_const[0] if extents else stars > 0 and is_const[1]
        return Variable(name, base, const, stars, ", ".join(extents))

    def type_name(self, node: Any) -> str:
        if isinstance(node, c_ast.IdentifierType):
            return " ".join(node.names)
        if isinstance(node, c_ast.Union) or node.children():
            raise Unbindable(f"`{text_of(node)}` is a union, or is defined inside a declaration")
        if node.name not in self.tags:
            self.add_type(node, node.name)
        return self.tags[node.name]
