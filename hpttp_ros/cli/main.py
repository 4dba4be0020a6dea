"""Forecast where the people around a robot will be."""

import argparse
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from hpttp_ros import cli
from hpttp_ros.errors import HpttpError
from hpttp_ros.nodes.requirements import explain_missing_modules


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hpttp", description=__doc__)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for _, name, _ in iter_modules(cli.__path__):
        if name != "main" and not name.startswith("_"):
            verb = import_module(f"{cli.__name__}.{name}")
            about = verb.__doc__ or ""
            arguments = verbs.add_parser(
                name.replace("_", "-"),
                help=about.split("\n")[0],
                description=about,
                formatter_class=argparse.RawDescriptionHelpFormatter,
            )
            verb.add_arguments(arguments)
            arguments.set_defaults(run=verb.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one verb and return the exit status."""
    args = build_parser().parse_args(argv)
    try:
        with explain_missing_modules():
            args.run(args)
    except HpttpError as error:
        problem, status = str(error), 1
    except OSError as error:
        problem, status = f"{error.filename}: {error.strerror}" if error.filename else str(error), 1
    except KeyboardInterrupt:
        problem, status = "interrupted", 128 + signal.SIGINT
    else:
        return 0
    print(f"hpttp {args.verb}: {problem}", file=sys.stderr)
    return status
