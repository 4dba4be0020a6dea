"""Ends a process that hangs, say in a GPU driver, so that the launch file can start another."""

import faulthandler


def feed_watchdog(seconds: float, period: float = 0.0) -> None:
    """If the next feed, due in `period`, is so late, print where each thread is stuck and exit. Zero calls it off."""
    if seconds:
        faulthandler.dump_traceback_later(period + seconds, exit=True)  # it needs no GIL, so no hang can hold it up
    else:
        faulthandler.cancel_dump_traceback_later()
