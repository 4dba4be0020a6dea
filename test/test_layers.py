"""The architecture: which package may import which."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Each may import only those before it.
LAYERS = (
    *("errors", "arrays", "priority", "settings", "skeleton", "tracking", "models", "personalization", "forecasting"),
    *("vision", "messages", "recordings", "evaluation", "training", "experiments", "nodes", "cli"),
)
# The package's own __init__ and __main__ stand outside the layers: they are its front doors.
SOURCES = [path.relative_to(ROOT) for path in sorted(ROOT.glob("hpttp_ros/**/*.py"))]
LAYERED = [path for path in SOURCES if not path.parts[1].startswith("__")]


def imports(path):
    """The dotted names that a file imports, inside functions too, each as a list of its parts."""
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), ".".join(path.parent.parts))
            yield from (f"{module}.{alias.name}".split(".") for alias in node.names)


def layer(path):
    return path.parts[1].removesuffix(".py")


def test_every_package_has_a_place():
    assert {"settings", "nodes"} <= {layer(path) for path in LAYERED} <= set(LAYERS)


def test_a_package_imports_only_from_those_above_it():
    upward = [
        f"{path} imports {'.'.join(name)}"
        for path in LAYERED
        for name in imports(path)
        if name[0] == "hpttp_ros" and not set(name[1:2]) <= set(LAYERS[: LAYERS.index(layer(path)) + 1])
    ]
    assert not upward


@pytest.mark.parametrize(("module", "allowed"), [("rclpy", {"nodes"}), ("sensor_msgs_py", set())])
def test_ros_stays_in_the_nodes(module, allowed):
    assert {layer(path) for path in SOURCES for name in imports(path) if name[0] == module} == allowed
