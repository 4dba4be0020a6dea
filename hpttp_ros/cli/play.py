"""Publish a recording on `skeletons`, as a tracker would.

Frames go out in the fixed frame, stamped from the present on. Clips are mapped onto --layout, so with the defaults
a node started with no parameters forecasts them. A long gap is shortened to two seconds of empty room.
"""

import argparse
import math
from pathlib import Path

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._recordings import BAG_SETTINGS, PATHS_HELP, add_reading_flags, recordings_from
from hpttp_ros.errors import HpttpError
from hpttp_ros.settings import NodeSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="RECORDING", help=PATHS_HELP)
    parser.add_argument("--speed", type=float, default=1.0, help="Times real time; any but 1 also publishes /clock")
    parser.add_argument("--loop", action="store_true", help="Start again at the end, until Ctrl-C")
    add_reading_flags(parser)
    add_settings(parser, NodeSettings, only=BAG_SETTINGS)


def run(args: argparse.Namespace) -> None:
    if not 0 < args.speed < math.inf:
        raise HpttpError(f"--speed cannot be {args.speed:g}: give a number above 0, such as 0.5 for half speed")

    from hpttp_ros.nodes.player import play

    settings = settings_from(args, NodeSettings)
    recordings = recordings_from(args.paths, args, settings)
    needs = f"layout:={settings.layout} fixed_frame:={settings.fixed_frame}" + " use_sim_time:=true" * (args.speed != 1)
    print(f"Playing as soon as something subscribes to /skeletons. The node needs {needs}", flush=True)
    play(recordings, settings, args.speed, args.loop)
