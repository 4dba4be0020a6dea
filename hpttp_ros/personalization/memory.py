"""Corrects a prediction by how the model erred at similar moments."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from hpttp_ros.arrays import Array
from hpttp_ros.models.body_frame import to_body_frame
from hpttp_ros.models.devices import to_host
from hpttp_ros.models.precision import without_autocast
from hpttp_ros.models.predictor import KEY_SIZE, Prediction, Predictor
from hpttp_ros.models.tracing import traced
from hpttp_ros.personalization.index import Index, errors_of
from hpttp_ros.personalization.interface import Advice, Lessons, Personalization
from hpttp_ros.personalization.moments import Moments
from hpttp_ros.personalization.trust import Trust

RADIUS_PRIOR = 0.6  # the weight of the model's own radius, beside about 1 for close neighbours
RADIUS_PER_MISS = 1.8
NOVELTY_POWER = 0.2  # the radius narrows where the motion is familiar
MOST_ADMITTED = 4  # at a time, so that a crowd adds only its most novel moments
LEAST_TRUTH = 0.25  # the share of a moment's points that must have been observed: knees and ankles will do
PORTION = 16  # moments that the model can go over between two frames


class Memory(Personalization):
    shares_between_people = True

    def __init__(self, predictor: Predictor, size: int) -> None:
        self.moments = Moments(predictor.spec, size)
        self._predictor, self._index, self._trust = predictor, Index(predictor, size), Trust(predictor)
        with torch.no_grad():
            example = predictor(predictor.example())
        inputs = example.points.new_zeros(2, dtype=torch.int32), self._index.reach(0), *example
        advise, state = partial(_advise, self._index, self._trust), [*self._index.tables, self._trust.gains]
        self._advise = traced((Memory, predictor.spec, size), advise, inputs, state)

    def __len__(self) -> int:
        return len(self.moments)

    def advise(self, prediction: Prediction, owners: Tensor) -> Advice:
        return Advice(*self._advise(owners, self._index.reach(self.moments.reach), *prediction))

    def learn(self, lessons: Lessons) -> None:
        self.revision += 1
        self._trust.learn(lessons)
        self._admit(lessons)
        slots = map(self.moments.find, lessons.serials)
        if kept := {row: slot for row, slot in enumerate(slots) if slot >= 0}:
            rows, slots_kept = list(kept), list(kept.values())
            self.moments.complete(slots_kept, lessons.truth.numpy()[rows], misses := lessons.misses[rows])
            self._index.add_errors(slots_kept, errors_of(lessons.prediction, lessons.truth)[rows], misses)

    def inherit(self, earlier: Personalization) -> Iterator[None]:
        """The earlier memory goes on learning meanwhile, so some slots are gone over twice."""
        assert isinstance(earlier, Memory)
        self.moments, self._trust.evidence = earlier.moments, earlier._trust.evidence
        indexed = np.zeros_like(self.moments.revisions)
        while len(stale := np.flatnonzero(self.moments.revisions != indexed)):
            indexed[stale[:PORTION]] = self.moments.revisions[stale[:PORTION]]
            self._reindex(stale[:PORTION].tolist())
            if len(stale) > PORTION:
                yield
        self._trust.solve()

    def recall(self, moments: Array) -> None:
        """Take in moments from another time. One that is here already stays as it is, but for its owner."""
        slots = []
        for serial, person, owner, novelty, history, future, miss in moments:
            if (slot := self.moments.find(serial)) < 0:
                slot = self.moments.add(int(serial), person, owner, novelty, history)
            self.moments.slots["owner"][slot] = owner
            self.moments.complete([slot], future[None], miss[None])
            slots.append(slot)
        self._reindex(sorted(set(slots)))

    def forget(self, persons: list[int]) -> None:
        """Erase their moments, and those of every track that came under the same id."""
        slots = self.moments.slots
        owners = slots["owner"][np.isin(slots["person"], persons)]
        theirs = np.flatnonzero(np.isin(slots["owner"], owners) & (slots["novelty"] > 0)).tolist()
        self.moments.erase(theirs)
        self._clear(theirs)

    def _admit(self, lessons: Lessons) -> None:
        observed = np.isnan(lessons.misses).sum(axis=1) <= (1 - LEAST_TRUTH) * lessons.misses.shape[1]
        novelty, serials = (lessons.advice.novelty.numpy() * observed).tolist(), lessons.serials
        # To an empty memory all are equally novel, and the order in which people came must not decide.
        merit = list(zip(novelty, lessons.stamps, lessons.advice.radius.numpy().sum(axis=1).tolist(), strict=True))
        best = sorted(range(len(merit)), key=merit.__getitem__)[-MOST_ADMITTED:]
        if rows := [row for row in best if novelty[row] > 0 and self.moments.find(serials[row]) < 0]:
            prediction, persons, owners = lessons.prediction, lessons.persons, lessons.owners
            seen = prediction.seen.numpy()[rows, ..., None]
            histories = np.where(seen, prediction.joints.numpy()[rows], np.nan)
            admitted = {  # a later one may take an earlier one's slot
                self.moments.add(serials[row], persons[row], owners[row], novelty[row], history): row
                for row, history in zip(rows, histories, strict=True)
            }
            rows = list(admitted.values())
            self._index.file(list(admitted), prediction.key.numpy()[rows], [owners[row] for row in rows])

    @without_autocast()
    def _reindex(self, slots: list[int]) -> None:
        """Run the model over those moments. It may place the body's frame otherwise than the one that saw them."""
        self._clear([slot for slot in slots if not self.moments.slots["novelty"][slot]])
        if slots := [slot for slot in slots if self.moments.slots["novelty"][slot]]:
            moments = self.moments.slots[slots]
            histories, futures = (torch.tensor(moments[name]) for name in ("history", "future"))
            prediction = Prediction(*to_host(list(self._predictor(histories.to(self._predictor.point_times.device)))))
            truth = to_body_frame(futures, prediction.origin, prediction.rotation, self._predictor.spec)
            self._index.file(slots, prediction.key.numpy(), moments["owner"].tolist())
            self._index.add_errors(slots, errors_of(prediction, truth), moments["miss"])

    def _clear(self, slots: list[int]) -> None:
        self._index.file(slots, np.zeros((len(slots), 2, KEY_SIZE), np.float32), [-1] * len(slots))


def _advise(index: Index, trust: Trust, owners: Tensor, reach: Tensor, *fields: Tensor) -> Advice:
    prediction = Prediction(*fields)
    suggestion, known, misses, novelty = index.consult(prediction, owners, reach)
    # The model's radius competes with how far we missed at those moments.
    radius = (misses * RADIUS_PER_MISS).add_(prediction.log_radius.exp(), alpha=RADIUS_PRIOR)
    radius *= novelty[:, None] ** NOVELTY_POWER / (known + RADIUS_PRIOR)
    return Advice(trust.weigh(prediction, suggestion), suggestion, novelty, radius)
