"""Prints the Python package's public interface as one module, which Doxygen can read.

The signatures come from the stubs and the sources, and the text from what `help` shows.
"""

import ast
import inspect
import re
from pathlib import Path

import stridewise as sw

Definition = ast.FunctionDef | ast.ClassDef


def is_public(name: str) -> bool:
    return not name.startswith("_") or name in ("__init__", "__call__")


def definitions(body: list[ast.stmt]) -> list[Definition]:
    return [node for node in body if isinstance(node, Definition) and is_public(node.name)]


def without_code(node: Definition, live: object) -> Definition:
    """Leaves the signature and the documentation, of a class's methods too."""
    members: list[ast.stmt] = []
    if isinstance(node, ast.ClassDef):
        members += [
            without_code(each, getattr(live, each.name, None)) for each in definitions(node.body)
        ]
    else:
        node.decorator_list = [d for d in node.decorator_list if ast.unparse(d) == "property"]
    text = inspect.getdoc(live) if live is not None else None
    # An op's text begins with its schema, which the signature says again.
    text = re.sub(r"(?m)^\w+\(.*\) -> .*\n+", "", text or "")
    node.body = [ast.Expr(ast.Constant(text)) if text else ast.Pass(), *members]
    return node


def main() -> None:
    package = Path(sw.__file__).parent
    stubs = package / "_core.pyi"
    found: list[ast.stmt] = []
    for source in [stubs, *sorted(package.glob("*.py"))]:
        for node in definitions(ast.parse(source.read_text()).body):
            live = getattr(sw, node.name, None)
            home = getattr(live, "__module__", "")
            is_in_python = home.startswith("stridewise._") and home != "stridewise._core"
            if live is not None and (
                home == f"stridewise.{source.stem}" if is_in_python else source == stubs
            ):
                found.append(without_code(node, live))
    introduction = ast.Expr(ast.Constant("The Python package, after `import stridewise as sw`."))
    print(ast.unparse(ast.Module([introduction, *found], [])))


if __name__ == "__main__":
    main()
