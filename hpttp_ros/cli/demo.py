"""Watch the real node forecast people, and see how well it does.

Plays a recording, or simulated walkers, to a forecaster node in another process. Scores what the node publishes and
draws it. Both stay on loopback, in a ROS domain of their own, so no robot hears them.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import check_output, write_output
from hpttp_ros.cli._recordings import BAG_SETTINGS, add_reading_flags, recordings_from
from hpttp_ros.errors import HpttpError
from hpttp_ros.settings import NodeSettings

if TYPE_CHECKING:
    from hpttp_ros.recordings.recording import Recording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recording", nargs="?", type=Path, metavar="RECORDING", help="A bag, a clip or one person's folder of clips"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("hpttp_demo.gif"), metavar="FILE", help="(default: %(default)s)"
    )
    parser.add_argument(
        "--time-limit",
        type=float,
        default=25.0,
        metavar="SECONDS",
        help="Cut the recording after playing it for this long, as fast as the node answers (default: %(default)g)",
    )
    add_reading_flags(parser)
    add_settings(parser, NodeSettings, only=BAG_SETTINGS)


def run(args: argparse.Namespace) -> None:
    if not args.time_limit > 0:
        raise HpttpError(f"--time-limit cannot be {args.time_limit:g}: give a positive number of seconds")
    check_output(args.output, ".gif")

    from hpttp_ros.evaluation.animation import make_gif
    from hpttp_ros.evaluation.scenes import scenes_of
    from hpttp_ros.evaluation.scoring import Scores
    from hpttp_ros.evaluation.tables import headline, verdict
    from hpttp_ros.nodes.demo import BODY, METHOD, play_to_own_node

    recording = _choose_recording(args)
    source = f"Recording: {recording.name}" if args.recording else "Simulated walkers, not real people"
    print(f"{source}. Playing to a live forecaster node, on loopback.", flush=True)
    steps, cut = play_to_own_node(recording, args.time_limit)
    if cut:
        print(f"Cut to the first {len(steps)} of {recording.frame_count} frames: raise --time-limit for more.")

    scores = Scores(BODY)
    scores.add(recording, steps)
    summary = scores.summary()
    result = verdict(summary, METHOD)
    print(f"\n{headline(summary)}\n\n{result}", flush=True)
    write_output(args.output, make_gif(scenes_of(steps, METHOD, recording.joint_names, BODY), BODY, source, result))


def _choose_recording(args: argparse.Namespace) -> "Recording":
    from hpttp_ros.recordings.simulated import simulate_walkers

    if not args.recording:
        return simulate_walkers(people=3, seconds=90)
    first, *others = recordings_from([args.recording], args, settings_from(args, NodeSettings))
    if others:
        raise HpttpError(f"{args.recording} holds {1 + len(others)} recordings: name one of them, such as {first.name}")
    return first
