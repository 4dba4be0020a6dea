"""Training flags over a network's own defaults."""

import argparse
from typing import Any

from hpttp_ros.training.settings import published_schedule


def defaults_for(network: str, args: argparse.Namespace) -> dict[str, Any]:
    """Its published schedule, in which --steps takes the place of any epochs."""
    return published_schedule(network) | {"network": network} | ({"epochs": 0} if "steps" in args else {})
