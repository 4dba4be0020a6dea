"""Decides which track each detection continues. An id is a hint, never proof."""

from collections.abc import Hashable, Sequence
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from hpttp_ros.arrays import Array
from hpttp_ros.tracking.gates import gate, jumped, middle
from hpttp_ros.tracking.owners import Owners
from hpttp_ros.tracking.resampling import MAX_GAP, TOLERANCE
from hpttp_ros.tracking.track import NO_ID, Track

MAX_PEOPLE = 1000
MATCH_DISTANCE, MATCH_GROWTH = 0.5, 1.0  # m from where a track is expected, and m more for each second unseen
NEWCOMER_GROWTH = 4.0  # the same, between someone's first two frames, when their velocity is unknown
ID_CREDIT = 2.0  # times as far, for a detection that comes under the track's own id


class Tracker:
    def __init__(self, coast_time: float, seconds_kept: float) -> None:
        self._coast_time, self._seconds_kept = coast_time, seconds_kept
        self._numbers, self._owners = count(1), Owners()
        self.reset()

    def reset(self) -> None:
        self._stamp = -np.inf
        self._tracks: list[Track] = []
        self._displaced: list[Track] = []  # their id passed to another body, perhaps for one bad frame

    def update(self, stamp: float, ids: Sequence[Hashable] | None, bodies: Array) -> dict[Hashable, Track]:
        """Take [people, J, 3], and return every live track by its id, or else by its place in `bodies`."""
        bodies = gate(bodies)
        present = np.flatnonzero(~np.isnan(bodies[..., 0]).all(axis=1)).tolist()
        self._tracks, self._displaced = self._recent(stamp, self._tracks), self._recent(stamp, self._displaced)
        by_id = {track.id: track for track in self._tracks}
        named = {} if ids is None else {index: by_id[ids[index]] for index in present if ids[index] in by_id}
        matched = self._match(stamp, bodies, present, named)

        tracks: dict[Hashable, Track] = {}
        for index in present:
            given_id = NO_ID if ids is None else ids[index]
            if track := matched.get(index):
                track.extend(stamp, bodies[index], self._seconds_kept)
            else:
                track = Track(next(self._numbers), self._owners.of(given_id), stamp, bodies[index])
            if track.id != given_id:
                track.id = given_id
                self._owners.remember(given_id, track.owner)
            tracks[index if ids is None else given_id] = track

        # Those unseen coast on, unless their id has passed to another body. Without one, they follow the list's end.
        continued = set(matched.values())
        places = (place for place in count(len(bodies)) if place not in tracks and place not in by_id)
        self._displaced = [track for track in self._displaced[-MAX_PEOPLE:] if track not in continued]
        for track in self._tracks:
            if track in continued:
                continue
            if track.id not in tracks and len(tracks) < MAX_PEOPLE:
                tracks[next(places) if track.id is NO_ID else track.id] = track
            elif len(track.stamps) > 1:
                self._displaced.append(track)
        self._stamp, self._tracks = stamp, list(tracks.values())
        return tracks

    def _recent(self, stamp: float, tracks: list[Track]) -> list[Track]:
        return [track for track in tracks if stamp - track.stamps[-1] <= self._coast_time + TOLERANCE]

    def _match(self, stamp: float, bodies: Array, present: list[int], named: dict[int, Track]) -> dict[int, Track]:
        """The track that each detection continues: the one that its id names if that can be, or else the nearest."""
        matched = _plausible(stamp, bodies, {i: one for i, one in named.items() if self._near(stamp, bodies[i], one)})
        claimed = set(matched.values())
        spare = [track for track in self._tracks + self._displaced if track not in claimed]
        unmatched = [index for index in present if index not in matched]
        return matched | _plausible(stamp, bodies, self._nearest(stamp, bodies, unmatched, spare))

    def _near(self, stamp: float, body: Array, track: Track) -> bool:
        """Over a gap, the speed limit alone would let a reused id join two people a room apart."""
        if stamp - track.stamps[-1] <= MAX_GAP:
            return True
        distance = np.linalg.norm(middle(body)[:2] - track.expected_place(stamp))
        return bool(distance < ID_CREDIT * self._leeway(stamp, track))

    def _nearest(self, stamp: float, bodies: Array, indices: list[int], tracks: list[Track]) -> dict[int, Track]:
        """Pair detections with the tracks expected nearest to them."""
        if not indices or not tracks:
            return {}
        expected = np.array([track.expected_place(stamp) for track in tracks])
        leeway = np.array([self._leeway(stamp, track) for track in tracks])
        distance = np.linalg.norm(middle(bodies[indices])[:, None, :2] - expected, axis=-1)
        rows, columns = linear_sum_assignment(np.where(distance < leeway, distance, 2 * leeway.max()))
        return {indices[i]: tracks[j] for i, j in zip(rows, columns, strict=True) if distance[i, j] < leeway[j]}

    def _leeway(self, stamp: float, track: Track) -> float:
        newcomer = len(track.stamps) == 1 and track.seen_at(self._stamp)
        return float(MATCH_DISTANCE + (NEWCOMER_GROWTH if newcomer else MATCH_GROWTH) * (stamp - track.stamps[-1]))


def _plausible(stamp: float, bodies: Array, pairs: dict[int, Track]) -> dict[int, Track]:
    """Those pairs whose body could have moved from the track to the detection."""
    if not pairs:
        return pairs
    stamps, before = zip(*(track.frame_before(stamp) for track in pairs.values()), strict=True)
    jumps = jumped(np.array(before), bodies[list(pairs)], stamp - np.array(stamps))
    return {index: track for (index, track), jump in zip(pairs.items(), jumps, strict=True) if not jump}
