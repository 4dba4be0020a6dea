"""Decides which track each detection continues. An id is a hint, never proof."""

from collections.abc import Collection, Hashable, Sequence
from itertools import compress, count

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from hpttp_ros.arrays import Array
from hpttp_ros.tracking.gates import MAX_JITTER, gate, jumped, middle
from hpttp_ros.tracking.owners import Owners
from hpttp_ros.tracking.resampling import MAX_GAP, TOLERANCE
from hpttp_ros.tracking.track import NO_ID, Lost, Track, expected_places, last_places
from hpttp_ros.tracking.wild_joints import WildJoints

MAX_PEOPLE = 1000
MATCH_DISTANCE, MATCH_GROWTH = 0.5, 1.0  # m from where a track is expected, and m more for each second unseen
NEWCOMER_GROWTH = 4.0  # the same, between someone's first two frames, when their velocity is unknown
ID_CREDIT = 2.0  # times as far, for a detection that comes under the track's own id
BESIDE_ROBOT, LONGER_BESIDE = 2.0, 3.0  # m within which people leave a camera's view, and times as long that they coast


class Tracker:
    def __init__(self, joint_names: Sequence[str], coast_time: float, seconds_kept: float) -> None:
        self._coast_time, self._seconds_kept, self._wild = coast_time, seconds_kept, WildJoints(joint_names)
        self._numbers, self._owners = count(1), Owners()
        self.reset()

    def reset(self) -> None:
        self._stamp = -np.inf
        self._tracks: list[Track] = []

    def update(
        self, stamp: float, ids: Sequence[Hashable] | None, bodies: Array, robot: Array | None = None
    ) -> dict[Hashable, Track]:
        """Take [people, J, 3], and return every live track by its id, or else by its place in `bodies`."""
        bodies = self._wild.without_stretched(gate(bodies))
        present = [index for index, unseen in enumerate(np.isnan(bodies[..., 0]).tolist()) if not all(unseen)]
        self._tracks = self._alive(stamp, robot)
        by_id = {track.id: track for track in self._tracks}
        named = {} if ids is None else {index: by_id[ids[index]] for index in present if ids[index] in by_id}
        if matched := self._match(stamp, bodies, present, named):
            self._extend(stamp, matched.values(), bodies.take(list(matched), axis=0))

        tracks: dict[Hashable, Track] = {}
        for index in present:
            given_id = NO_ID if ids is None else ids[index]
            track = matched.get(index) or Track(next(self._numbers), self._owners.of(given_id), stamp, bodies[index])
            if track.id != given_id:
                track.id = given_id
                self._owners.remember(given_id, track.owner)
            tracks[index if ids is None else given_id] = track

        # Those unseen coast on. Without an id, they follow the list's end.
        continued = set(matched.values())
        places = (place for place in count(len(bodies)) if place not in tracks and place not in by_id)
        for track in self._tracks:
            if track in continued or len(tracks) >= MAX_PEOPLE:
                continue
            if successor := tracks.get(track.id):
                if _was_a_glitch(track, successor):
                    continue
                track.id = Lost(track.number)
            tracks[next(places) if track.id is NO_ID else track.id] = track
        self._stamp, self._tracks = stamp, list(tracks.values())
        return tracks

    def _extend(self, stamp: float, tracks: Collection[Track], bodies: Array) -> None:
        frames = [frame for track in tracks for frame in track.make_room(stamp, self._seconds_kept)]
        seconds, earlier = zip(*frames, strict=True)
        pairs = np.array(earlier).reshape(len(bodies), 2, -1, 3), np.array(seconds).reshape(-1, 2)
        for track, joints in zip(tracks, self._wild.without_leaps(bodies, *pairs), strict=True):
            track.append(stamp, joints)

    def _alive(self, stamp: float, robot: Array | None) -> list[Track]:
        """Those seen lately, or less lately if they were last seen, or should be by now, beside the robot."""
        overdue = [track for track in self._tracks if stamp - track.last_seen > self._coast_time + TOLERANCE]
        if not (gone := set(overdue)):
            return self._tracks
        if robot is not None:
            places = np.array([last_places(overdue), expected_places(overdue, stamp)])
            beside = compress(overdue, np.linalg.norm(places - robot, axis=2).min(axis=0) < BESIDE_ROBOT)
            gone -= {one for one in beside if stamp - one.last_seen <= LONGER_BESIDE * self._coast_time + TOLERANCE}
        return [track for track in self._tracks if track not in gone]

    def _match(self, stamp: float, bodies: Array, present: list[int], named: dict[int, Track]) -> dict[int, Track]:
        """The track that each detection continues: the one that its id names, unless another fits clearly better."""
        named = _plausible(stamp, bodies, {i: one for i, one in named.items() if self._near(stamp, bodies[i], one)})
        matched = dict(named)
        if named and len(self._tracks) > 1:  # ids get swapped as people pass, and so within a plausible step
            moves = middle(bodies.take(list(named), axis=0))[:, :2] - last_places(list(named.values()))
            matched = dict(compress(named.items(), (np.hypot(*moves.T) < MAX_JITTER).tolist()))
        if len(matched) == len(present):
            return matched
        claimed = set(matched.values())
        spare = [track for track in self._tracks if track not in claimed]
        unmatched = [index for index in present if index not in matched]
        matched |= _plausible(stamp, bodies, self._nearest(stamp, bodies, unmatched, spare, named))
        claimed = set(matched.values())
        return {index: track for index, track in named.items() if track not in claimed} | matched

    def _near(self, stamp: float, body: Array, track: Track) -> bool:
        """Over a gap, the speed limit alone would let a reused id join two people a room apart."""
        if stamp - track.last_seen <= MAX_GAP:
            return True
        distance = np.linalg.norm(middle(body)[:2] - expected_places([track], stamp))
        return bool(distance < ID_CREDIT * self._leeway(stamp, track))

    def _nearest(
        self, stamp: float, bodies: Array, indices: list[int], tracks: list[Track], named: dict[int, Track]
    ) -> dict[int, Track]:
        """Pair detections with the tracks expected nearest to them. A track seems nearer to the one with its id."""
        if not tracks:
            return {}
        leeway = np.array([self._leeway(stamp, track) for track in tracks])
        distance = cdist(middle(bodies[indices])[:, :2], expected_places(tracks, stamp))
        own = np.equal.outer([named[i].number if i in named else 0 for i in indices], [one.number for one in tracks])
        distance[own] = distance[own] / ID_CREDIT - MAX_JITTER / 2
        rows, columns = linear_sum_assignment(np.where(distance < leeway, distance, 2 * leeway.max()))
        return {indices[i]: tracks[j] for i, j in zip(rows, columns, strict=True) if distance[i, j] < leeway[j]}

    def _leeway(self, stamp: float, track: Track) -> float:
        """It stops growing, or anyone entering the room would take over a track that coasts beside the robot."""
        newcomer = len(track.stamps) == 1 and track.seen_at(self._stamp)
        unseen = min(stamp - track.last_seen, self._coast_time)
        return float(MATCH_DISTANCE + (NEWCOMER_GROWTH if newcomer else MATCH_GROWTH) * unseen)


def _was_a_glitch(track: Track, successor: Track) -> bool:
    """Whether a track that has lost its id was nobody: one frame, or a brief excursion of an older track."""
    brief = track.last_seen - track.stamps[0] <= MAX_GAP
    return len(track.stamps) == 1 or bool(brief and successor.number < track.number)


def _plausible(stamp: float, bodies: Array, pairs: dict[int, Track]) -> dict[int, Track]:
    """Those pairs whose body could have moved from the track to the detection."""
    if not pairs:
        return pairs
    stamps, before = zip(*(track.frame_before(stamp) for track in pairs.values()), strict=True)
    jumps = jumped(np.array(before), bodies.take(list(pairs), axis=0), stamp - np.array(stamps))
    return {index: track for (index, track), jump in zip(pairs.items(), jumps.tolist(), strict=True) if not jump}
