"""H/P-TTP at test time (Cui et al., ICCV 2023): weights for each person, nudged towards a helper's forecasts."""

import logging
import math
from collections import OrderedDict
from collections.abc import Sequence
from itertools import islice

import torch
from torch import Tensor

from hpttp_ros.models.predictor import Prediction, Predictor
from hpttp_ros.models.teacher import Teacher
from hpttp_ros.personalization.copies import Copies
from hpttp_ros.personalization.interface import Advice, Lessons, Personalization
from hpttp_ros.personalization.pupil import Pupil, Tutor
from hpttp_ros.personalization.separate import Separate
from hpttp_ros.personalization.stacked import Stacked
from hpttp_ros.settings import ForecasterSettings
from hpttp_ros.tracking.resampling import TOLERANCE

IN_TURN = ("cpu",)  # the devices on which a batch of people gains nothing


class Hpttp(Personalization):
    """Whoever finds every place taken by someone who is still tracked gets the model as trained."""

    def __init__(self, predictor: Predictor, teacher: Teacher, settings: ForecasterSettings) -> None:
        self._settings, self._device = settings, predictor.point_times.device
        self._copies = _copies_for(predictor, teacher.helper, settings.hpttp_people)
        self._tutor = Tutor(self._copies, teacher.augmenters, settings)
        self.steady = isinstance(self._copies, Stacked)
        self.pupils: OrderedDict[int, Pupil] = OrderedDict()  # by owner, the longest unseen first

    def adapt(self, stamp: float, prediction: Prediction, owners: Sequence[int]) -> None:
        """One step for as many as can be updated at once, those who have waited longest first."""
        for owner in filter(self.pupils.__contains__, owners):
            self.pupils[owner].last_seen = stamp
            self.pupils.move_to_end(owner)
        waits = {owner: abs(stamp - self.pupils[owner].stamp) if owner in self.pupils else math.inf for owner in owners}
        due = [owner for owner, wait in waits.items() if wait >= self._settings.hpttp_interval - TOLERANCE]
        with torch.inference_mode(False), torch.enable_grad():
            placed = (owner for owner in sorted(due, key=waits.__getitem__, reverse=True) if self._seat(owner, stamp))
            if chosen := list(islice(placed, self._copies.at_once)):
                self.revision += 1
                rows = [owners.index(owner) for owner in chosen]
                joints, seen = (values[rows].to(self._device) for values in (prediction.joints, prediction.seen))
                self._tutor.teach(stamp, [self.pupils[owner] for owner in chosen], joints, seen)

    def advise(self, prediction: Prediction, owners: Tensor) -> Advice:
        own = self._copies.points(prediction, owners)
        sound = own.sum(dim=(1, 2), keepdim=True).abs() < math.inf
        return Advice.plainly(own.where(sound, prediction.points), prediction.log_radius)

    def learn(self, lessons: Lessons) -> None:
        for row, (stamp, owner) in enumerate(zip(lessons.stamps, lessons.owners, strict=True)):
            if pupil := self.pupils.get(owner):
                pupil.review(stamp, lessons.truth[row])

    def _seat(self, owner: int, stamp: float) -> bool:
        """Whether they have a place, or can be given one that is free or whose holder has gone."""
        if owner in self.pupils:
            return True
        if (place := len(self.pupils)) == self._settings.hpttp_people:
            if all(abs(stamp - pupil.last_seen) <= self._settings.coast_time for pupil in self.pupils.values()):
                return False
            place = self.pupils.popitem(last=False)[1].place
        self._copies.reset(place)
        self.pupils[owner] = Pupil(owner, place, self._settings)
        self.pupils[owner].last_seen = stamp
        return True


def _copies_for(predictor: Predictor, helper: Predictor, places: int) -> Copies:
    if predictor.point_times.device.type not in IN_TURN:
        try:
            return Stacked(predictor, helper, places)
        except RuntimeError as error:
            reason = str(error).partition("\n")[0]
            logging.getLogger(__name__).warning("hpttp runs people in turn, since a batch of them failed: %s", reason)
    return Separate(predictor, helper)
