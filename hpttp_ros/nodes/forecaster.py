"""The program `forecaster_node`."""

import signal
import sys
from contextlib import closing

from hpttp_ros.errors import HpttpError
from hpttp_ros.nodes.requirements import explain_missing_modules


def main() -> None:
    # A signal only asks to stop, so the frame in hand is finished and a second Ctrl-C does no harm.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        with explain_missing_modules():
            from hpttp_ros.nodes.forecaster_node import ForecasterNode
            from hpttp_ros.nodes.session import open_node

        with open_node("forecaster", sys.argv, ForecasterNode) as node, closing(node):
            if node.settings.autostart:
                node.start()
            while not signals:
                node.executor.spin_once(timeout_sec=0.1)
    except HpttpError as error:
        sys.exit(f"forecaster_node: {error}")


if __name__ == "__main__":
    main()
