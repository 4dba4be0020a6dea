"""List or erase people's profiles.

Running nodes notice an erasure within seconds: the forecaster purges that person from its memory, and the trainer
empties its buffer. A site's model forgets only when it is deleted.
"""

import argparse
from pathlib import Path

from hpttp_ros.errors import HpttpError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="The node's profile_folder")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--erase", metavar="NAME", help="Erase that person's profile")
    which.add_argument("--erase-all", action="store_true", help="Erase every profile, and no other file")


def run(args: argparse.Namespace) -> None:
    from hpttp_ros.personalization.profile_folder import ProfileFolder

    folder = ProfileFolder(args.folder)
    if not folder.path.is_dir():
        raise HpttpError(f"there is no folder at {folder.path}: give the node's profile_folder")
    if args.erase is None and not args.erase_all:
        for name in folder.names():
            print(name)
    elif (count := folder.erase(args.erase)) or args.erase_all:
        print(f"Erased {count} of {count + len(folder.files())} profiles")
    else:
        raise HpttpError(f"there is no profile of {args.erase!r}: run this without --erase for the names")
