"""Prints the package's public names and signatures, one to a line."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "python/presence"


def lines(scope, nodes):
    for node in nodes:
        match node:
            case ast.ClassDef(name=name):
                header = ", ".join(map(ast.unparse, node.bases + node.keywords))
                yield f"class {scope}.{name}({header})"
                yield from lines(f"{scope}.{name}", node.body)
            case ast.FunctionDef(name=name) if name.endswith("__") or not name.startswith("_"):
                marks = "".join(f"@{ast.unparse(mark)} " for mark in node.decorator_list)
                result = ast.unparse(node.returns)
                yield f"{marks}def {scope}.{name}({ast.unparse(node.args)}) -> {result}"
            case ast.AnnAssign() | ast.Assign(targets=[ast.Name(id="__all__")]):
                yield f"{scope}.{ast.unparse(node)}"


def listing():
    def parse(name):
        return ast.parse((PACKAGE / name).read_text(encoding="utf-8")).body

    errors = [node for node in parse("_errors.py") if isinstance(node, ast.ClassDef)]
    native = parse("_native.pyi")
    classes = [node for node in native if not isinstance(node, ast.Assign)]
    found = [
        *lines("presence", parse("__init__.py") + errors + classes),
        *lines("presence.types", parse("types.py")),
    ]
    return "\n".join(found) + "\n"


if __name__ == "__main__":
    print(listing(), end="")
