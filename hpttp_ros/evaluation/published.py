"""The node's `~/forecasts` and `~/paths`, read back so that they can be scored."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.scoring import Step
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.cloud import positions_of
from hpttp_ros.messages.frame import Frame
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.gates import gate, middle


def published_steps(
    answers: Iterable[tuple[Frame, Array, Array]], method: str, given: Sequence[str], body: Sequence[str]
) -> Iterator[Step]:
    """From each frame, in the `given` joints, with the points of the two clouds that answered it."""
    to_body = JointMapping(given, body)
    numbers: dict[Hashable, int] = {}  # kept, for those whom a frame lists but does not see
    for frame, poses, paths in answers:
        forecasts = {
            number: _forecast(frame.stamp, poses[poses["person"] == number], paths[paths["person"] == number], body)
            for number in np.unique(poses["person"]).tolist()
        }
        numbers |= _match({key: gate(to_body(joints)) for key, joints in frame.people.items()}, forecasts)
        found = {key: forecasts[numbers[key]] for key in frame.people if numbers.get(key) in forecasts}
        yield Step(frame, {method: found})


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


def _match(people: Mapping[Hashable, Array], forecasts: Mapping[int, Forecast]) -> dict[Hashable, int]:
    """The node numbers people itself, so each body is paired with the forecast that starts nearest to it."""
    places = {key: middle(joints) for key, joints in people.items() if not np.isnan(joints).all()}
    if not (places and forecasts):
        return {}
    starts = np.array([middle(forecast.positions[0]) for forecast in forecasts.values()])
    apart = np.linalg.norm((np.array(list(places.values()))[:, None] - starts)[..., :2], axis=-1)
    keys, numbers = list(places), list(forecasts)
    return {keys[row]: numbers[column] for row, column in zip(*linear_sum_assignment(apart), strict=True)}
