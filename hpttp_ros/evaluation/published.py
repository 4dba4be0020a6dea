"""The node's `~/forecasts` and `~/paths`, read back so that they can be scored."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.appearances import Step
from hpttp_ros.evaluation.bodies import Places, places_in
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.cloud import positions_of
from hpttp_ros.messages.frame import Frame
from hpttp_ros.skeleton.mapping import JointMapping

_NEAR = 1.0  # m from a body, beyond which a forecast is someone else's


def published_steps(
    answers: Iterable[tuple[Frame, Array, Array]], method: str, given: Sequence[str], body: Sequence[str]
) -> Iterator[Step]:
    """From each frame, in the `given` joints, with the points of the two clouds that answered it."""
    pairing = Pairing(JointMapping(given, body))
    for frame, poses, paths in answers:
        yield Step(frame, {method: pairing(frame, forecasts_in(frame.stamp, poses, paths, body))})


def forecasts_in(stamp: float, poses: Array, paths: Array, body: Sequence[str]) -> dict[int, Forecast]:
    """By the node's own numbers."""
    return {
        number: _forecast(stamp, poses[poses["person"] == number], paths[paths["person"] == number], body)
        for number in np.intersect1d(poses["person"], paths["person"]).tolist()
    }


class Pairing:
    """The node numbers people itself, so each body is paired with the forecast that is nearest to it at the time."""

    def __init__(self, to_body: JointMapping) -> None:
        self._to_body = to_body
        self._numbers: dict[Hashable, int] = {}  # kept, for those whom a frame lists but does not see

    def __call__(self, frame: Frame, forecasts: Mapping[int, Forecast]) -> dict[Hashable, Forecast]:
        (places,) = places_in([frame], self._to_body)
        seen = {key: place for key, place in places.items() if not math.isnan(place[0])}
        self._numbers = {key: number for key, number in self._numbers.items() if key in places and key not in seen}
        self._numbers |= _match(seen, frame.stamp, forecasts)
        return {key: forecasts[number] for key, number in self._numbers.items() if number in forecasts}


def _forecast(stamp: float, poses: Array, path: Array, body: Sequence[str]) -> Forecast:
    poses, path = poses[np.lexsort([poses["joint"], poses["t"]])].reshape(-1, len(body)), path[path["t"].argsort()]
    positions = positions_of(poses)
    return Forecast(
        person=int(path["person"][0]),
        state="tracked",  # the clouds hold neither this nor what was observed
        joint_names=tuple(body),
        observed=np.full_like(positions[0], np.nan),
        stamps=stamp + poses["t"][:, 0].astype(float),
        positions=positions,
        radius=poses["radius"].astype(float),
        path_stamps=stamp + path["t"].astype(float),
        path=positions_of(path)[:, :2],
        path_radius=path["radius"].astype(float),
    )


def _match(places: Places, stamp: float, forecasts: Mapping[int, Forecast]) -> dict[Hashable, int]:
    if not (places and forecasts):
        return {}
    expected = [[np.interp(stamp, one.path_stamps, axis) for axis in one.path.T] for one in forecasts.values()]
    apart = np.fmin(np.linalg.norm(np.array(list(places.values()))[:, None] - np.array(expected), axis=-1), _NEAR)
    keys, numbers = list(places), list(forecasts)
    return {keys[i]: numbers[j] for i, j in zip(*linear_sum_assignment(apart), strict=True) if apart[i, j] < _NEAR}
