"""What personalization gains on labelled videos. Every person starts afresh from the trained estimator."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats
from tqdm import tqdm

from hpttp_ros.arrays import Array
from hpttp_ros.vision.adaptation import Adaptation
from hpttp_ros.vision.consensus import consensus
from hpttp_ros.vision.crops import Frame
from hpttp_ros.vision.estimator import Estimator
from hpttp_ros.vision.pictures import LabelledPictures
from hpttp_ros.vision.scoring import hits, pck
from hpttp_ros.vision.settings import AdaptationSettings

WITHOUT = "without"
SPANS = 5  # of the frames seen


@dataclass
class Study:
    estimator: Estimator
    settings: AdaptationSettings
    scenarios: Collection[str] = ("online", "offline")
    steps_per_frame: Sequence[int] = (1,)
    seed: int = 0
    rival: Callable[[Array], Array] | None = None  # from a crop to its joints, NaN where it finds none
    _seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    _undone: int = 0

    def of(self, labelled: LabelledPictures) -> dict[str, Any]:
        """A summary that JSON can hold, but for NaN where there is nothing to score."""
        self._seconds.clear()
        self._undone = 0
        marks: dict[str, dict[str, Array]] = defaultdict(dict)
        for person, pictures in tqdm(labelled.by_person().items(), labelled.name, mininterval=1, leave=False):
            own = LabelledPictures(person, labelled.joint_names, pictures)
            for run, points in self._runs([picture.frame for picture in pictures]).items():
                marks[run][person] = hits(np.array(points), own)
        return {
            "pictures": len(labelled.pictures),
            "runs": {run: _summary(marks[run], marks[WITHOUT], labelled.joint_names) for run in marks},
            "steps": len(self._seconds.get("step", ())),
            "undone": self._undone,
            "median_cpu_ms": {name: 1000 * float(np.median(seconds)) for name, seconds in self._seconds.items()},
        }

    def _runs(self, frames: list[Frame]) -> dict[str, list[Array]]:
        runs = {WITHOUT: [self._locate(self.estimator, frame) for frame in frames]}
        for steps in self.steps_per_frame:
            suffix = f" x{steps}" if steps > 1 else ""
            if "online" in self.scenarios:
                runs[f"ahead{suffix}"], runs[f"online{suffix}"] = self._online(frames, steps)
            if "offline" in self.scenarios:
                adaptation = Adaptation(self.estimator, self.settings, self.seed)
                for _ in range(steps * len(frames)):
                    self._step(adaptation.step_offline, frames)
                runs[f"offline{suffix}"] = [self._locate(adaptation.estimator, frame) for frame in frames]
        if self.scenarios and self.settings.adaptation_loss == "consensus":
            runs["teacher"] = [consensus(self.estimator, frame, self.settings.precision)[0] for frame in frames]
        if self.rival:
            runs["detector"] = [self.rival(frame.crop) for frame in frames]
        return runs

    def _online(self, frames: list[Frame], steps: int) -> tuple[list[Array], list[Array]]:
        """Each frame's joints before it is learnt from, which is all that a live node can have, and after."""
        adaptation, ahead, after = Adaptation(self.estimator, self.settings, self.seed), [], []
        for seen, frame in enumerate(frames, 1):
            ahead.append(self._locate(adaptation.estimator, frame))
            for _ in range(steps):
                self._step(adaptation.step, frame, frames[:seen])
            after.append(self._locate(adaptation.estimator, frame))
        return ahead, after

    def _locate(self, estimator: Estimator, frame: Frame) -> Array:
        began = time.process_time()
        points: Array = estimator.locate(frame.crop[None])[0][0]
        self._seconds["crop"].append(time.process_time() - began)
        return points

    def _step(self, step: Callable[..., bool], *frames: Frame | list[Frame]) -> None:
        began = time.process_time()
        self._undone += not step(*frames)
        self._seconds["step"].append(time.process_time() - began)


def online_gains(summary: Mapping[str, Any]) -> dict[str, dict[str, float]]:
    """By frames seen, for each run of a summary that learnt as the frames came."""
    return {
        title: run["gain_by_frames_seen"]
        for title, run in summary["runs"].items()
        if title.startswith(("online", "ahead"))
    }


def _summary(marks: dict[str, Array], plain: dict[str, Array], joint_names: tuple[str, ...]) -> dict[str, Any]:
    pooled, pooled_plain = np.concatenate(list(marks.values())), np.concatenate(list(plain.values()))
    scores = {person: pck(own) for person, own in marks.items()}
    gains = np.array([score - pck(plain[person]) for person, score in scores.items() if np.isfinite(score)])
    seen = np.concatenate([np.arange(1, len(own) + 1) for own in marks.values()])
    spans = np.array_split(np.arange(1, seen.max() + 1), min(SPANS, seen.max()))
    several = len(gains) > 1
    return {
        "pck": pck(pooled),
        "deviation_over_people": float(np.nanstd(list(scores.values()), ddof=1)) if several else np.nan,
        "gain": pck(pooled) - pck(pooled_plain),
        # Half the width of Student's 95 % interval for the mean person's gain.
        "gain_margin": float(stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)) if several else np.nan,
        "helped": int((gains > 0).sum()),
        "harmed": int((gains < 0).sum()),
        "by_person": scores,
        "by_joint": {name: pck(pooled[:, joint]) for joint, name in enumerate(joint_names)},
        "gain_by_frames_seen": {
            f"{span[0]}-{span[-1]}": pck((pooled - pooled_plain)[np.isin(seen, span)]) for span in spans
        },
    }
