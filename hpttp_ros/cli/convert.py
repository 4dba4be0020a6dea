"""Make bags from motion files.

The skeletons go on /skeletons, as body13 in the fixed frame, so the node and the evaluator read them as they are. One
recording makes one bag. Several, such as several people's folders, make a folder with a bag for each.
"""

import argparse
from pathlib import Path

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import add_storage, new_bags
from hpttp_ros.cli._recordings import BAG_SETTINGS, PATHS_HELP, add_reading_flags, recordings_from
from hpttp_ros.settings import NodeSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=PATHS_HELP)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help="A folder to create")
    add_storage(parser)
    add_reading_flags(parser)
    add_settings(parser, NodeSettings, only=BAG_SETTINGS)


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from hpttp_ros.recordings.bag_writer import write_bag

    settings = settings_from(args, NodeSettings)
    recordings = recordings_from(args.paths, args, settings)
    with new_bags(args.output, [recording.name for recording in recordings]) as paths:
        for path, recording in zip(tqdm(paths, unit="bag", leave=False, disable=None), recordings, strict=True):
            write_bag(recording, path, storage=args.storage, fixed_frame=settings.fixed_frame)
