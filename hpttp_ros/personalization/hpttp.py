"""H/P-TTP at test time (Cui et al., ICCV 2023): weights for each person, nudged towards a helper's forecasts."""

import math
from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor

from hpttp_ros.models.predictor import Prediction, Predictor
from hpttp_ros.models.teacher import Teacher
from hpttp_ros.personalization.interface import Advice, Lessons, Personalization
from hpttp_ros.personalization.pupil import Pupil
from hpttp_ros.settings import ForecasterSettings
from hpttp_ros.tracking.resampling import TOLERANCE


class Hpttp(Personalization):
    """Whoever finds every place taken by someone who is still tracked gets the model as trained."""

    steady = False

    def __init__(self, predictor: Predictor, teacher: Teacher, settings: ForecasterSettings) -> None:
        self._predictor, self._teacher, self._settings = predictor, teacher, settings
        self.pupils: OrderedDict[int, Pupil] = OrderedDict()  # by owner, the longest unseen first

    def adapt(self, stamp: float, prediction: Prediction, owners: Sequence[int]) -> None:
        """One update at most, for whoever has waited longest, so that a crowd adds none to a frame."""
        present = list(owners)
        for owner in filter(self.pupils.__contains__, present):
            self.pupils[owner].last_seen = stamp
            self.pupils.move_to_end(owner)
        full = len(self.pupils) >= self._settings.hpttp_people
        gone = any(abs(stamp - pupil.last_seen) > self._settings.coast_time for pupil in self.pupils.values())
        newcomer = -math.inf if full and not gone else math.inf
        waits = [abs(stamp - self.pupils[owner].stamp) if owner in self.pupils else newcomer for owner in present]
        if max(waits) < self._settings.hpttp_interval - TOLERANCE:
            return
        row = waits.index(max(waits))
        with torch.inference_mode(False), torch.enable_grad():
            if present[row] not in self.pupils:
                if full:
                    self.pupils.popitem(last=False)
                self.pupils[present[row]] = Pupil(self._predictor, self._teacher, self._settings)
            joints, seen = prediction.joints[row, None].clone(), prediction.seen[row, None].clone()
            self.pupils[present[row]].study(stamp, joints, seen)

    def advise(self, prediction: Prediction, owners: Tensor) -> Advice:
        points = prediction.points.clone()
        for row, owner in enumerate(owners.tolist()):
            if (pupil := self.pupils.get(owner)) and pupil.updates:
                one = prediction.rows(slice(row, row + 1))
                own = pupil.predictor.run(one.joints, one.seen, one.velocities)[0][0]
                points[row] = own.where(own.isfinite().all(), points[row])
        return Advice.plainly(points, prediction.log_radius)

    def learn(self, lessons: Lessons) -> None:
        for stamp, owner, truth in zip(lessons.stamps, lessons.owners, lessons.truth, strict=True):
            if pupil := self.pupils.get(owner):
                pupil.review(stamp, truth)
