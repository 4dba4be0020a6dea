"""Reads the node's parameter file, so that a command behaves as the robot does."""

import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from hpttp_ros.errors import HpttpError
from hpttp_ros.settings import NodeSettings

_SECTIONS = ("*", "**", "forecaster")  # the names that match the node
_EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


def read_params(path: Path, also: Collection[str] = ()) -> dict[str, Any]:
    """The forecaster's settings in the file, in any namespace. As in ROS, a later section overrides an earlier one.

    Of the parameters that every ROS node has, only those in `also` are kept.
    """
    import yaml

    class Loader(yaml.SafeLoader):
        """Takes 1e-3 for a number, as ROS does and YAML 1.1 does not."""

    Loader.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, list("+-.0123456789"))
    try:
        sections = list(_sections(yaml.load(path.read_bytes(), Loader), ""))
    except (yaml.YAMLError, RecursionError) as error:
        raise HpttpError(f"{path} is not valid YAML: correct it ({' '.join(str(error).split())})") from error
    if not sections:
        raise HpttpError(f"{path} has no settings for the node: put them under `forecaster:`, then `ros__parameters:`")
    values = {str(name): value for section in sections for name, value in section.items()}
    known = [declared.name for declared in fields(NodeSettings)]
    if unknown := [name for name in values if name not in known and name.split(".")[0] not in _ROS_OWN]:
        # As the node does: one file may hold parameters for all of a robot's nodes.
        print(f"{path}: ignoring unknown {', '.join(unknown)}: choose from {', '.join(known)}", file=sys.stderr)
    return {name: value for name, value in values.items() if name in known or name in also}


def _sections(tree: Any, name: str) -> Iterator[dict[str, Any]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key != "ros__parameters":
            yield from _sections(branch, str(key))
        elif isinstance(branch, dict) and name.split("/")[-1] in _SECTIONS:
            yield branch
