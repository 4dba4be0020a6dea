"""One fold and one seed: trains what a row needs, scores it, and keeps both so that nothing is done twice."""

import hashlib
import json
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import torch

from hpttp_ros.errors import HpttpError
from hpttp_ros.experiments.dataset import Dataset, Fold
from hpttp_ros.experiments.human36m import AXES
from hpttp_ros.experiments.material import ClipWindows
from hpttp_ros.experiments.scores import score, standing_still
from hpttp_ros.experiments.settings import ExperimentSettings
from hpttp_ros.experiments.stream import stream
from hpttp_ros.forecasting.observer import LESSONS_PER_SECOND
from hpttp_ros.models.devices import choose_device
from hpttp_ros.models.networks.simlpe import Simlpe
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.storage import write_atomically
from hpttp_ros.models.teacher import Teacher
from hpttp_ros.personalization.hpttp import Hpttp
from hpttp_ros.personalization.interface import Personalization
from hpttp_ros.personalization.memory import Memory
from hpttp_ros.settings import ForecasterSettings
from hpttp_ros.training.augmenter import train_augmenters
from hpttp_ros.training.helper import train_helper
from hpttp_ros.training.loop import Trainer
from hpttp_ros.training.predictor import fit_keys, fit_scale, train_predictor
from hpttp_ros.training.settings import Schedule, TrainingSettings
from hpttp_ros.training.team import Team
from hpttp_ros.training.validation import Validation

OnDevice = TypeVar("OnDevice", TrainingSettings, ForecasterSettings)

VALIDATION_EXAMPLES = 1000
_AUGMENTER_DEPENDS_ON = ("implicit_views", "implicit_cap", "augmenter_steps", "helper_batch_size", "seed", "precision")


class Trial:
    def __init__(
        self, dataset: Dataset, fold: Fold, settings: ExperimentSettings, folder: Path, official: Path | None
    ) -> None:
        self.fold, self._dataset, self._settings = fold, dataset, settings
        self._folder, self._official = folder, official
        self._team = Team(choose_device(settings.device))
        self._spec = Spec(
            dataset.joint_names,
            settings.network,
            dataset.rate,
            history_frames=settings.history_frames or dataset.frames,
            pose_frames=dataset.frames,
            path_frames=0,
            parents=dataset.parents,
            rooted=True,
        )
        data = _name([(clip, clip.digest) for clip in dataset.clips])
        self._data_key = data, fold, self._spec.history_frames
        own = [getattr(settings, name) for name in ("epochs", "reversed_share", "tempo_range", "seed", "precision")]
        weights = official and hashlib.sha256(official.read_bytes()).hexdigest()
        self._predictor_key = self._data_key, settings.network, settings.part(Schedule), own, weights
        self._training: dict[str, float] = {}

    def standing_still(self) -> dict[str, Any]:
        windows = self._dataset.windows(self.fold.test, self._settings.windows, self._spec.history_frames)
        return score(self._dataset, windows, standing_still(self._dataset, windows))

    def scores(self, training: ExperimentSettings, method: ForecasterSettings, validating: bool) -> dict[str, Any]:
        """The metrics on the test subject, or on the validation one, and what they cost."""
        subject = self.fold.validation if validating else self.fold.test
        per_action = training.validation_windows if validating else training.windows
        details = {
            "frozen": None,
            "memory": method.memory_size,
            "hpttp": (_on_any_device(training.part(TrainingSettings)), _on_any_device(method)),
        }[method.personalization]
        path = self._folder / f"scores-{_name(self._predictor_key, subject, per_action, details)}.json"
        if not path.exists():
            windows = self._dataset.windows(subject, per_action, self._spec.history_frames)
            personalization, watch_every, facts = self._personalization(training, method)
            forecasts, seconds = stream(self._predictor, personalization, windows, watch_every)
            scores = score(self._dataset, windows, forecasts) | self._training | facts | {"step_ms": 1000 * seconds}
            write_atomically(path, json.dumps(scores).encode())
        return dict(json.loads(path.read_bytes()))

    def _personalization(
        self, training: ExperimentSettings, method: ForecasterSettings
    ) -> tuple[Personalization, int, dict[str, float]]:
        if method.personalization == "memory":
            fit_keys(self._predictor, self._material, training.seed)
            return Memory(self._predictor, method.memory_size), round(self._spec.rate / LESSONS_PER_SECOND), {}
        if method.personalization == "hpttp":
            teacher, error = self._teacher(training)
            alone = replace(method, hpttp_interval=0.0, hpttp_people=1)
            return Hpttp(self._predictor, teacher, alone), 0, {"helper_error_mm": error}
        return Personalization(), 0, {}

    @cached_property
    def _untrained(self) -> Predictor:
        torch.manual_seed(self._settings.seed)
        return Predictor(self._spec)

    @cached_property
    def _material(self) -> ClipWindows:
        return ClipWindows(self._dataset.of(self.fold.train), self._spec, self._settings, self._untrained.both_ways)

    @cached_property
    def _validation(self) -> Validation:
        windows = ClipWindows(self._dataset.of(self.fold.validation), self._spec, self._settings, mirrored=False)
        return Validation({self.fold.validation: windows.evenly(VALIDATION_EXAMPLES)})

    @cached_property
    def _predictor(self) -> Predictor:
        predictor, settings = self._untrained, self._settings
        if self._official:
            _load_official(predictor, self._official)
            settings = replace(settings, epochs=0, steps=0)
        else:
            fit_scale(predictor, self._material, settings.seed)
        trainer = self._trainer(settings, self._predictor_key)
        progress = train_predictor(predictor, self._material, self._validation, trainer)
        self._training = {
            "training_steps": progress.step,
            "training_cpu_minutes": progress.cpu_seconds / 60,
            "validation_untrained_mm": progress.errors[0],
            "validation_best_mm": progress.best_error,
        }
        return predictor.eval()

    def _teacher(self, training: ExperimentSettings) -> tuple[Teacher, float]:
        key = self._data_key, [getattr(training, name) for name in _AUGMENTER_DEPENDS_ON]
        augmenters = train_augmenters(self._predictor, self._material, self._trainer(training, key))
        helper_key = self._predictor_key, asdict(_on_any_device(training.part(TrainingSettings)))
        trainer = self._trainer(training, helper_key)
        return train_helper(self._predictor, augmenters, self._material, self._validation, trainer)

    def _trainer(self, settings: ExperimentSettings, key: object) -> Trainer:
        return Trainer(settings, self._team, self._folder / f"weights-{_name(key)}", _name(key))


def _on_any_device(settings: OnDevice) -> OnDevice:
    """So that work done on one device is found again from another."""
    return replace(settings, device="")


def _name(*key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:16]


def _load_official(predictor: Predictor, path: Path) -> None:
    cure = "use it with human36m, --network simlpe and --history-frames 50"
    if not isinstance(predictor.network, Simlpe):
        raise HpttpError(f"--official takes siMLPe's weights: {cure}")
    try:
        predictor.network.load_official(torch.load(path, "cpu", weights_only=True), AXES)
    except Exception as error:  # torch's reader has many kinds of its own
        raise HpttpError(f"{path} does not fit: give siMLPe's h36m_model_*.pth, and {cure}") from error
