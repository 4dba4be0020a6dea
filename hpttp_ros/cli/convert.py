"""Make bags from clips.

The skeletons go on /skeletons, as body13 in the fixed frame, so the node and the evaluator read them as they are. One
recording makes one bag. Several, such as several people's folders, make a folder with a bag for each.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._recordings import BAG_SETTINGS, PATHS_HELP, add_topic, recordings_from
from hpttp_ros.errors import HpttpError
from hpttp_ros.settings import NodeSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=PATHS_HELP)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help="A folder to create")
    parser.add_argument("--storage", choices=("mcap", "sqlite3"), default="mcap", help="(default: mcap)")
    add_topic(parser)
    add_settings(parser, NodeSettings, only=BAG_SETTINGS)


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from hpttp_ros.recordings.bag_writer import write_bag

    settings, output = settings_from(args, NodeSettings), args.output
    if output.exists() or output.is_symlink():
        raise HpttpError(f"{output} exists already: remove it, or choose another --output")
    recordings = recordings_from(args.paths, args, settings)
    names = [recording.name.removesuffix(".npz").replace("/", "_") for recording in recordings]
    if twice := [name for name in names if names.count(name) > 1]:
        raise HpttpError(f"two recordings would both become the bag {twice[0]}: rename one, or convert them apart")

    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".hpttp-", dir=output.parent) as scratch:  # a failure leaves no half-written bag
        draft = Path(scratch, output.name)
        for name, recording in zip(tqdm(names, unit="bag", leave=False, disable=None), recordings, strict=True):
            path = draft / name if len(names) > 1 else draft
            write_bag(recording, path, storage=args.storage, fixed_frame=settings.fixed_frame)
        draft.rename(output)
    print(f"Wrote {len(names)} bags in {output}" if len(names) > 1 else f"Wrote the bag {output}")
