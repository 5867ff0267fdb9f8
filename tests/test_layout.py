"""The rules of the source's layout that `lint-imports` can't state."""

import ast
from graphlib import TopologicalSorter

from tests.harness import ROOT

SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
    for path in (ROOT / "focused").rglob("*.py")
}


def imports(tree):
    """Every name that a module imports from the project, also within functions and for type checking."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("focused"):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith("focused"))


def test_no_package_imports_what_is_private_to_another():
    trespasses = [
        (module, name)
        for module, tree in SOURCES.items()
        for name in imports(tree)
        if name.split(".")[1] != module.split(".")[1] and "._" in name.replace(".__", "")
    ]
    assert not trespasses


def test_no_modules_import_each_other_in_a_circle():
    def module_of(name):
        parent = name.rpartition(".")[0]
        return next(it for it in (name, f"{name}.__init__", parent, f"{parent}.__init__") if it in SOURCES)

    graph = {module: set(map(module_of, imports(tree))) - {module} for module, tree in SOURCES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(SOURCES)
