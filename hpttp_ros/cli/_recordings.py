"""The flags that say how to read a bag."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from hpttp_ros.settings import NodeSettings

if TYPE_CHECKING:
    from hpttp_ros.recordings.recording import Recording

BAG_SETTINGS = ("fixed_frame", "layout")
PATHS_HELP = "bags, .npz clips, or folders of either"


def add_topic(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--topic", default="", help="The topic to read, if a bag has skeletons on several")


def recordings_from(paths: Iterable[Path], args: argparse.Namespace, settings: NodeSettings) -> list["Recording"]:
    from hpttp_ros.recordings.open import open_recordings

    return open_recordings(paths, layout=settings.layout, fixed_frame=settings.fixed_frame, topic=args.topic)
