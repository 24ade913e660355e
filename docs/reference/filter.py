"""filter.py FILE: prints a public header or a Fortran module as Doxygen is to read it.

The headers' contracts are plain comments, which this marks and escapes. Doxygen shows a generic
method only as a list of private names, so each Fortran type becomes a page that spells them out.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

COMMENT = re.compile(r"^(?P<code>.*?)/\*(?P<text>(?s:.*?))\*/", re.MULTILINE)


def escaped(text: str) -> str:
    return re.sub(r'([\\@<>&#%"]|--)', r"\\\1", text)


def as_doxygen(comment: str) -> str:
    """Paragraphs whose lines are all indented are formulas or lists, and keep their layout."""
    paragraphs = []
    for paragraph in re.sub(r"\n *\* ?", "\n", comment).strip().split("\n\n"):
        if all(line.startswith(" ") for line in paragraph.splitlines()):
            paragraphs.append(f"\\verbatim\n{paragraph}\n\\endverbatim")
        else:
            paragraphs.append(escaped(paragraph))
    return "\n\n".join(paragraphs)


def marked(match: re.Match[str]) -> str:
    code, text = match["code"], as_doxygen(match["text"])
    if match.start() == 0:
        return f"/** \\file\n{text} */"
    return f"{code}/**{'<' if code.strip() else ''} {text} */"


def header(source: str) -> str:
    """A comment above several declarations is the contract of them all."""
    comment_then_several = re.compile(r"(/\*\* (?:(?!\*/).)*\*/\n)((?:[^{}#/;]*;){2,})", re.DOTALL)
    return "\n\n".join(
        f"///@{{\n{block}\n///@}}" if comment_then_several.fullmatch(block) else block
        for block in COMMENT.sub(marked, source).split("\n\n")
    )


def declarations(body: str) -> dict[str, str]:
    return {
        name: f"{attributes} :: {name}{shape}"
        for attributes, names in re.findall(r"^ +(\S.*) :: (.*)$", body, re.MULTILINE)
        for name, shape in re.findall(r"(\w+)(\([^)]*\))?", names)
    }


def method(name: str, specifics: list[str], source: str) -> Iterator[str]:
    """Specifics with the same arguments share one form, which lists all that each may be."""
    forms: dict[str, dict[str, dict[str, None]]] = {}
    contracts: dict[str, None] = {}
    for specific in specifics:
        found = re.search(rf"(subroutine|function) {specific}\((.*?)\)((?s:.*?))end \1", source)
        if not found:
            sys.exit(f"filter.py: there is no procedure {specific}")
        kind, body = found[1], found[3]
        declared = declarations(body)
        arguments = [a for a in re.findall(r"\w+", found[2]) if a != "self"]
        listed = ", ".join(f"[{a}]" if "optional" in declared[a] else a for a in arguments)
        start = "call " if kind == "subroutine" else "answer = "
        form = forms.setdefault(f"{start}self%{name}({listed})", {})
        for argument in arguments + ["answer"] * (kind == "function"):
            if argument not in ("stat", "errmsg"):
                form.setdefault(argument, {})[declared[argument]] = None
        contracts |= dict.fromkeys(re.findall(r"(?:status|answer) = (tv_\w+)\(", body))
    for call, choices in forms.items():
        lines = [f"    {line}" for choice in choices.values() for line in choice]
        yield "\n".join(["\\verbatim", call, *lines, "\\endverbatim"])
    if contracts:
        yield "The contract is that of " + ", ".join(f"{c}()" for c in contracts) + "."


def module(source: str) -> str:
    source = re.sub(r"&\n *&?", "", source)
    pages = []
    for owner, bindings in re.findall(
        r"type, extends\(\w+\) :: (tv_\w+)((?s:.*?))end type", source
    ):
        parts = [f"\\page fortran_{owner} type({owner})\n\\tableofcontents"]
        for name, specifics in sorted(re.findall(r"generic :: (\w+) => (.*)", bindings)):
            parts.append(f"\\section fortran_{owner}_{name} {name}")
            parts.extend(method(name, re.findall(r"\w+", specifics), source))
        pages.append("/** " + "\n\n".join(parts) + " */")
    return "\n".join(pages)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    print((module if path.suffix == ".f90" else header)(path.read_text(encoding="utf-8")))
