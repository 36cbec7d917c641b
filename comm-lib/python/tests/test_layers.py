"""No C file or Python module is in a dependency cycle, and the C client's folders are layers."""

from __future__ import annotations

import ast
import graphlib
import importlib.util
import re
from pathlib import Path

import pytest

from jobs import C_FLAGS, ROOT, C, execute

PACKAGE = ROOT / "comm-lib/python/src"
# Lowest first.
LAYERS = ["base", "channel", "progress", "mailbox", "session", "api"]

Graph = dict[str, set[str]]


def check_acyclic(graph: Graph) -> None:
    assert any(graph.values()), "No dependency was found."
    try:
        graphlib.TopologicalSorter({node: used - {node} for node, used in graph.items()}).prepare()
    except graphlib.CycleError as error:
        pytest.fail("A dependency cycle: " + " uses ".join(reversed(error.args[1])))


def c_graph(folder: Path, scratch: Path) -> Graph:
    """By includes and by symbols. A source file and its header are one node."""

    def node(file: Path) -> str:
        return str(file.resolve().relative_to(folder).with_suffix(""))

    graph: Graph = {}
    defined, undefined = {}, []
    for file in folder.rglob("*.[ch]"):
        used = graph.setdefault(node(file), set())
        for name in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
            used.update(node(header) for header in (file.parent / name, folder / name) if header.exists())
        if file.suffix == ".c":
            execute("x86_64-conda-linux-gnu-gcc", *C_FLAGS, "-c", file, "-o", scratch / "file.o")
            symbols = execute("x86_64-conda-linux-gnu-nm", "--extern-only", "--portability", scratch / "file.o")
            for symbol, kind, *_ in map(str.split, symbols.splitlines()):
                if kind in "Uw":
                    undefined.append((node(file), symbol))
                else:
                    defined[symbol] = node(file)
    for user, symbol in undefined:
        if symbol in defined:
            graph[user].add(defined[symbol])
    return graph


def test_the_c_client_is_layered(tmp_path: Path) -> None:
    graph = c_graph(C / "src", tmp_path)
    check_acyclic(graph)
    layer = {node: LAYERS.index(Path(node).parts[0]) for node in graph}
    assert [f"{node} uses {other}" for node in graph for other in graph[node] if layer[other] > layer[node]] == []


def test_the_launcher_has_no_cycle(tmp_path: Path) -> None:
    check_acyclic(c_graph(C / "launcher", tmp_path))


def test_the_python_package_has_no_cycle() -> None:
    """Imports count wherever they are: inside functions, under TYPE_CHECKING, and as a string."""
    files = {".".join(file.relative_to(PACKAGE).with_suffix("").parts): file for file in PACKAGE.rglob("*.py")}
    graph: Graph = {name.removesuffix(".__init__"): set() for name in files}
    for name, file in files.items():
        imported = []
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                source = importlib.util.resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                imported += [f"{source}.{it.name}" if f"{source}.{it.name}" in graph else source for it in node.names]
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("__import__", "import_module")):
                imported.append(ast.literal_eval(node.args[0]))
        graph[name.removesuffix(".__init__")] = graph.keys() & imported
    check_acyclic(graph)
