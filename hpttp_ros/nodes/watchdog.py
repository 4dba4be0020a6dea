"""Ends a process that hangs, say in a GPU driver, so that the launch file can start another."""

import faulthandler


def feed_watchdog(seconds: float) -> None:
    """Unless fed again in time, print where each thread is stuck and exit with status 1. Zero calls it off."""
    if seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)  # its thread needs no GIL, so no hang can hold it up
    else:
        faulthandler.cancel_dump_traceback_later()
