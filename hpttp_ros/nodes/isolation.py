"""Keeps a demo or a test away from real robots."""

import os
import random
import socket

from hpttp_ros.errors import HpttpError

_DOMAINS = range(50, 102)  # clear of the low ones that people choose, and of Linux's ephemeral ports


def isolate() -> None:
    """Put the nodes that this process and its children start from now on into an unused domain, on loopback."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":  # later distros warn about this name
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_DOMAIN_ID"] = str(_unused_domain())


def _unused_domain() -> int:
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            try:
                probe.bind(("127.0.0.1", 7410 + 250 * domain))  # the DDS discovery port of a domain's first node
            except OSError:
                continue
        return domain
    raise HpttpError(f"ROS domains {_DOMAINS[0]} to {_DOMAINS[-1]} are all in use here: stop the nodes in one")
