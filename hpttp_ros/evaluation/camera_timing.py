"""How long a camera's messages take to become a skeleton cloud's points."""

import time
from collections import defaultdict
from contextlib import closing

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.machine import cpu_name
from hpttp_ros.messages.camera_stream import CameraStream, points_of
from hpttp_ros.recordings.camera_bags import CameraBag
from hpttp_ros.vision.camera.front_end import FrontEnd
from hpttp_ros.vision.camera.settings import FrontEndSettings
from hpttp_ros.vision.camera.shot import size_of

LONGEST_WAIT = 1.0  # s for a message, however long the bag pauses


def time_camera(camera: CameraBag, settings: FrontEndSettings, seconds: float) -> str:
    """A report on that many seconds of the bag, played at its own pace so that personalization has its usual share."""
    stream, durations, size = CameraStream(settings), defaultdict(list), ""
    with closing(FrontEnd(settings)) as front_end:
        first = ahead = None
        for kind, arrival, message in camera.messages():
            if first is None or ahead is None:
                first, ahead = arrival, arrival - time.perf_counter()
            if arrival - first > seconds:
                break
            time.sleep(np.clip(arrival - ahead - time.perf_counter(), 0, LONGEST_WAIT))
            started = _clocks()
            if pair := stream.add(kind, message):
                people = front_end.step(pair[1])
                points_of(people)
                if size:  # the first frame is searched all over
                    durations[len(people)].append(_clocks() - started)
                size = size_of(pair[1].colour)
    if not durations:
        raise HpttpError(stream.why_unpaired or "fewer than two images have a depth image: time a longer stretch")
    estimators = front_end.estimators
    learning = f"; {estimators.steps} steps of personalization" if estimators and settings.personalize else ""
    source = f"{settings.checkpoint} on {estimators.trained.device}" if estimators else "detector"
    rows = [_row(people, *np.transpose(times)) for people, times in sorted(durations.items())]
    return "\n".join(
        [
            f"CPU: {cpu_name()}; threads: {settings.threads}",
            f"Joints: {source}{learning}",
            f"\nOne frame of {size} in ms, and the rate that its mean allows",
            "people  frames  median    mean     p99      Hz  mean CPU time",
            *rows,
        ]
    )


def _clocks() -> Array:
    """In ms. Where the two differ, other programs have had the core."""
    return np.array([1000 * time.perf_counter(), 1000 * time.process_time()])


def _row(people: int, ms: Array, cpu_ms: Array) -> str:
    times = "".join(f"{value:8.1f}" for value in (np.median(ms), ms.mean(), np.percentile(ms, 99)))
    return f"{people:6} {len(ms):7}{times} {1000 / ms.mean():7.0f} {cpu_ms.mean():14.1f}"
