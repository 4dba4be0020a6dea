"""A node as a program, from its first import to the signal that ends it."""

import gc
import signal
import sys
from collections.abc import Callable
from contextlib import closing
from pkgutil import resolve_name
from typing import Any

from hpttp_ros.errors import HpttpError
from hpttp_ros.nodes.requirements import explain_missing_modules

YOUNG_OBJECTS = 10_000  # before a collection; more than a large message has, which is freed without one


def run_node(name: str, kind: str, begin: Callable[[Any], None] = lambda _: None) -> None:
    """Spin a node of the class `module:Class`, after `begin(node)`, and `close` it at the end.

    The class comes by name because importing it takes seconds and may fail, and both need handling.
    """
    # A signal only asks to stop, so the frame in hand is finished and a second Ctrl-C does no harm.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        gc.disable()
        with explain_missing_modules():
            from hpttp_ros.nodes.session import open_node

            node_class = resolve_name(kind)
        gc.freeze()  # or each full collection would go over all of torch, and hold up several frames
        gc.set_threshold(YOUNG_OBJECTS)
        gc.enable()

        with open_node(name, sys.argv, node_class) as node, closing(node):
            begin(node)
            while not signals:
                node.executor.spin_once(timeout_sec=0.1)
    except HpttpError as error:
        sys.exit(f"{name}_node: {error}")
