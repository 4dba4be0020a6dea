"""The work of one round of the trainer. It changes nothing, so it can run in the background and be dropped."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeAlias

from hpttp_ros.errors import HpttpError
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.models.augmenters import Augmenters
from hpttp_ros.models.checkpoint import load_checkpoint
from hpttp_ros.models.devices import choose_device
from hpttp_ros.models.networks.registry import NETWORKS
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import ForecasterSettings
from hpttp_ros.training.curriculum import Curriculum
from hpttp_ros.training.loop import Trainer, Watch
from hpttp_ros.training.people import read_people
from hpttp_ros.training.recipe import Trained, load_trained, prepare, untrained
from hpttp_ros.training.settings import FINE_TUNING, RobotTrainingSettings, defaults_for
from hpttp_ros.training.site.buffer import Buffer
from hpttp_ros.training.site.judge import Verdict
from hpttp_ros.training.site.rehearsal import Rehearsal
from hpttp_ros.training.site.settings import LIVE_TUNING
from hpttp_ros.training.site.split import Split, split_in_time
from hpttp_ros.training.site.trial import TOO_LITTLE, trial
from hpttp_ros.training.team import Team

Outcome: TypeAlias = tuple[Trained | None, Verdict]


class Rounds:
    """`chosen` holds those settings of `hpttp train` that the user gave. A `network` among them is trained anew."""

    def __init__(
        self,
        deployed: ForecasterSettings,
        scratch: Path,
        chosen: Mapping[str, Any],
        recordings: Callable[[], list[Recording]] | None = None,
    ) -> None:
        self._deployed, self._scratch, self._chosen, self.recordings = deployed, scratch, chosen, recordings
        self.original = load_checkpoint(deployed.checkpoint, deployed.network)
        self._count = 0
        if chosen.keys() & {"body", "history_frames"}:
            raise HpttpError("a site model keeps the shape of the forecaster's: leave out body and history_frames")
        if (network := chosen.get("network")) and not recordings:
            raise HpttpError("live tracks only tune the model in use: set recordings, or leave out training.network")
        if network and network != deployed.network and (deployed.network or network not in NETWORKS):
            raise HpttpError(
                f"the forecaster would refuse the network {network}: choose from {', '.join(NETWORKS)}, "
                "or the forecaster's own network if it has one"
            )
        choose_device(self._settings(LIVE_TUNING).device)

    def live(self, split: Split, in_use: Path | None, watch: Watch) -> Outcome:
        """Tunes the model in use, and keeps its augmenters."""
        deployed, model = self._load(in_use)
        augmenters = model.teacher.augmenters if model.teacher else None
        return self._try(model.predictor, split, self._settings(LIVE_TUNING), deployed, watch, augmenters)

    def recorded(self, in_use: Path | None, watch: Watch) -> Outcome:
        assert self.recordings
        deployed, (predictor, *_) = self._load(in_use)
        if network := self._chosen.get("network"):
            settings = self._settings(defaults_for(network, self._chosen))
            predictor = untrained(replace(predictor.spec, network=network), settings.seed)
        else:
            settings = self._settings(FINE_TUNING)
        people = read_people(_watched(self.recordings(), watch), predictor.spec.joint_names)
        return self._try(predictor, split_in_time(Buffer.of(people).people()), settings, deployed, watch)

    def _try(
        self,
        predictor: Predictor,
        split: Split,
        settings: RobotTrainingSettings,
        deployed: ForecasterSettings,
        watch: Watch,
        augmenters: Augmenters | None = None,
    ) -> Outcome:
        if not all(split):
            return None, TOO_LITTLE
        self._count += 1
        settings = replace(settings, seed=(settings.seed + self._count) % 2**31)
        trainer = Trainer(settings, Team(choose_device(settings.device)), watch=watch)
        if self._chosen.get("network"):
            material = Curriculum(split.earlier, predictor.spec, settings)
            prepare(predictor, split.earlier, material, settings.seed)
        else:
            material = Rehearsal(split.earlier, self.original.to(trainer.team.device), settings)
        return trial(
            predictor,
            material,
            split,
            trainer,
            deployed=deployed,
            original=self.original,
            scratch=self._scratch,
            augmenters=augmenters and augmenters.to(trainer.team.device),
        )

    def _settings(self, defaults: Mapping[str, Any]) -> RobotTrainingSettings:
        return RobotTrainingSettings.of({**defaults, **self._chosen})

    def _load(self, in_use: Path | None) -> tuple[ForecasterSettings, Trained]:
        """What the forecaster runs: the site's model, unless it has to refuse that."""
        deployed = self._deployed
        if in_use:
            with suppress(HpttpError):
                Forecaster(self.original.spec.joint_names, **asdict(replace(deployed, device="cpu"))).swap(in_use)
                deployed = replace(deployed, checkpoint=str(in_use))
        return deployed, load_trained(deployed.checkpoint, deployed.network)


def _watched(recordings: list[Recording], watch: Watch) -> Iterator[Recording]:
    for done, recording in enumerate(recordings):
        watch("reading", done / len(recordings))
        yield recording
