"""Decides which track each detection continues. An id is a hint, never proof."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from hpttp_ros.arrays import Array
from hpttp_ros.tracking.gates import gate, jumped, middle
from hpttp_ros.tracking.resampling import TOLERANCE
from hpttp_ros.tracking.track import Track

MAX_PEOPLE = 1000
REMEMBERED_IDS = 10_000
MATCH_DISTANCE, MATCH_GROWTH = 0.5, 1.0  # m from where a track is expected, and m more for each second unseen


class Tracker:
    def __init__(self, coast_time: float, seconds_kept: float) -> None:
        self._coast_time, self._seconds_kept = coast_time, seconds_kept
        self._tracks: list[Track] = []
        self._numbers, self._owners = count(1), count()
        self._owner_of = lru_cache(REMEMBERED_IDS)(lambda _: next(self._owners))  # a returning id keeps its owner

    def reset(self) -> None:
        self._tracks = []

    def update(self, stamp: float, ids: Sequence[Hashable] | None, bodies: Array) -> dict[Hashable, Track]:
        """Take [people, J, 3], and return every live track by its id, or else by its place in `bodies`."""
        bodies = gate(bodies)
        present = np.flatnonzero(~np.isnan(bodies[..., 0]).all(axis=1)).tolist()
        live = [track for track in self._tracks if stamp - track.stamps[-1] <= self._coast_time + TOLERANCE]
        by_id = {track.id: track for track in live}
        matched = (
            {} if ids is None else _plausible(stamp, bodies, {i: by_id[ids[i]] for i in present if ids[i] in by_id})
        )
        claimed = set(matched.values())
        spare = [track for track in live if track not in claimed]
        matched |= _plausible(stamp, bodies, _nearest(stamp, bodies, [i for i in present if i not in matched], spare))

        tracks: dict[Hashable, Track] = {}
        for index in present:
            key = index if ids is None else ids[index]
            if track := matched.get(index):
                track.extend(stamp, bodies[index], self._seconds_kept)
            else:
                owner = next(self._owners) if ids is None else self._owner_of(key)
                track = Track(next(self._numbers), owner, stamp, bodies[index])
            track.id = None if ids is None else key
            tracks[key] = track

        # Those unseen coast on, unless their id has passed to another body. Without one, they follow the list's end.
        continued, places = set(matched.values()), (place for place in count(len(bodies)) if place not in tracks)
        for track in live:
            if track not in continued and track.id not in tracks and len(tracks) < MAX_PEOPLE:
                tracks[next(places) if track.id is None else track.id] = track
        self._tracks = list(tracks.values())
        return tracks


def _plausible(stamp: float, bodies: Array, pairs: dict[int, Track]) -> dict[int, Track]:
    """Those pairs whose body could have moved from the track to the detection."""
    if not pairs:
        return pairs
    stamps, before = zip(*(track.frame_before(stamp) for track in pairs.values()), strict=True)
    jumps = jumped(np.array(before), bodies[list(pairs)], stamp - np.array(stamps))
    return {index: track for (index, track), jump in zip(pairs.items(), jumps, strict=True) if not jump}


def _nearest(stamp: float, bodies: Array, indices: list[int], tracks: list[Track]) -> dict[int, Track]:
    """Pair detections with the tracks expected nearest to them."""
    if not indices or not tracks:
        return {}
    expected = np.array([track.expected_place(stamp) for track in tracks])
    reach = MATCH_DISTANCE + MATCH_GROWTH * (stamp - np.array([track.stamps[-1] for track in tracks]))
    distance = np.linalg.norm(middle(bodies[indices])[:, None, :2] - expected, axis=-1)
    rows, columns = linear_sum_assignment(np.where(distance < reach, distance, 2 * reach.max()))
    return {indices[i]: tracks[j] for i, j in zip(rows, columns, strict=True) if distance[i, j] < reach[j]}
