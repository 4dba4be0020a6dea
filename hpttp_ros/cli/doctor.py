"""Check this computer and the running robot, and say how to fix what is wrong.

Run it beside the tracker, in the shell that starts the node and with the node's settings. It only listens. The exit
status is 1 if there is a fault.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._params import read_params
from hpttp_ros.errors import HpttpError
from hpttp_ros.nodes.doctor.computer import check_computer
from hpttp_ros.nodes.doctor.finding import Finding
from hpttp_ros.settings import NodeSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--topic", default="", help="The tracker's topic (default: /skeletons, or the one that fits)")
    parser.add_argument("--params", type=Path, metavar="NODE.yaml", help="Take the settings from the node's file")
    parser.add_argument("--use-sim-time", action="store_true", help="Follow /clock, as from a simulator or a bag")
    parser.add_argument("--wait", type=float, default=4.0, help="Most seconds to wait for the tracker (default: 4)")
    parser.add_argument("--watch", type=float, default=2.0, help="Seconds of messages to measure (default: 2)")
    add_settings(parser, NodeSettings)


def run(args: argparse.Namespace) -> None:
    if not (0 < args.wait < math.inf and 0 < args.watch < math.inf):
        raise HpttpError("--wait and --watch must be above 0: give a number of seconds, such as 5")
    params = read_params(args.params, also=["use_sim_time"]) if args.params else {}
    simulated = params.pop("use_sim_time", False) is True or args.use_sim_time
    faults = []
    for level, subject, text in _examine(settings_from(args, NodeSettings, params), args, simulated):
        print(f"{level:6}{subject:8}{' '.join(text.split())}", flush=True)
        faults += [subject] * (level == "FAULT")
    if faults:
        raise HpttpError(f"fix the faults above ({', '.join(dict.fromkeys(faults))}), then run it again")


def _examine(settings: NodeSettings, args: argparse.Namespace, simulated: bool) -> Iterator[Finding]:
    forecaster, has_ros = yield from check_computer(settings)
    if not has_ros:
        yield Finding("skip", "topic", "the topic and TF need ROS")
        return
    from hpttp_ros.nodes.doctor.robot import Visit, check_robot

    if command := (yield from check_robot(settings, Visit(args.topic, simulated, args.wait, args.watch), forecaster)):
        print(f"\nTo record this robot for hpttp evaluate and hpttp train:\n  {command}", flush=True)
