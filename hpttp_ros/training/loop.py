"""The one training loop, which every stage of every network goes through."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from hpttp_ros.models.gradient_steps import FUSED, mixed_precision
from hpttp_ros.training.material import Batches
from hpttp_ros.training.progress import Progress
from hpttp_ros.training.settings import Schedule, TrainingSettings
from hpttp_ros.training.team import Team

ROUND_EXAMPLES = 128_000  # after each round the model is validated, progress saved and the motion imagined anew
LEAST_ROUNDS = 5

Watch: TypeAlias = Callable[[str, float], None]  # is told the work in hand and the share done, and raises to stop it


@dataclass(frozen=True)
class Stage:
    name: str
    module: nn.Module  # all of it is trained
    schedule: Schedule
    batches: Callable[[int, int, np.random.Generator], Batches]
    loss: Callable[[Tensor, Tensor], Tensor]
    error: Callable[[], float] | None = None  # on validation people, in mm; without it the last weights are kept
    training_mode: bool = True


@dataclass(frozen=True)
class Trainer:
    """Keeps each stage's progress in `folder`, if any, and takes it up again if the fingerprint is the same."""

    settings: TrainingSettings
    team: Team
    folder: Path | None = None
    fingerprint: str = ""
    watch: Watch | None = None  # takes the place of all printing

    def fit(self, stage: Stage) -> Progress:
        """Leaves the module with the weights that validated best, frozen and in evaluation mode."""
        schedule, team, module = stage.schedule, self.team, stage.module.to(self.team.device).requires_grad_()
        optimizer, error = _optimizer(module, schedule), stage.error or (lambda: 0.0)
        path = self.folder / f"{stage.name}.safetensors" if self.folder else None
        progress = Progress(path, self.fingerprint, module, optimizer, team)
        if not progress.best_weights:
            progress.record(0, error(), 0, finished=not schedule.steps)
        elif progress.step < schedule.steps:
            self.say(f"Resuming the {stage.name} at step {progress.step} from {self.folder}")
        round_steps = max(1, min(ROUND_EXAMPLES // schedule.batch_size, schedule.steps // LEAST_ROUNDS))
        quiet = not self._prints or progress.step == schedule.steps
        with tqdm(None, stage.name, schedule.steps, initial=progress.step, mininterval=1, disable=quiet) as bar:
            for start in range(progress.step, schedule.steps, round_steps):
                began, steps = time.process_time(), range(start, min(start + round_steps, schedule.steps))
                # Seeded by the round, so that a resumed training repeats an unbroken one.
                rng = np.random.default_rng([self.settings.seed, start, team.rank])
                torch.manual_seed(int(rng.integers(2**31)))
                module.train(stage.training_mode)
                batches = stage.batches(len(steps), max(2, schedule.batch_size // team.size), rng)
                for step, batch in zip(steps, batches, strict=True):
                    self._step(stage, optimizer, step, batch)
                    bar.update()
                    if self.watch:
                        self.watch(f"training the {stage.name}", (step + 1) / schedule.steps)
                progress.record(
                    steps.stop, latest := error(), time.process_time() - began, steps.stop == schedule.steps
                )
                if stage.error:
                    bar.set_postfix_str(f"validation {latest:.1f} mm, best {progress.best_error:.1f} mm")
        module.eval().requires_grad_(False).load_state_dict(team.share(progress.best_weights))
        optimizer.zero_grad()
        return progress

    def say(self, news: str) -> None:
        if self._prints:
            print(news, flush=True)

    @property
    def _prints(self) -> bool:
        return self.team.leads and not self.watch

    def _step(self, stage: Stage, optimizer: torch.optim.Optimizer, step: int, batch: tuple[Tensor, Tensor]) -> None:
        device = self.team.device
        with mixed_precision(self.settings.precision, device, auto_on_cpu=False):
            loss = stage.loss(*(part.to(device) for part in batch))
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        self.team.average([weight.grad for weight in weights if weight.grad is not None])
        nn.utils.clip_grad_norm_(weights, stage.schedule.clip, foreach=True)
        for group in optimizer.param_groups:
            group["lr"] = stage.schedule.rate_at(step)
        optimizer.step()


def _optimizer(module: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    matrices, rest = ([p for p in module.parameters() if (p.ndim > 1) is wanted] for wanted in (True, False))
    groups = [{"params": matrices, "weight_decay": schedule.weight_decay}, {"params": rest, "weight_decay": 0.0}]
    if schedule.optimizer == "sgd":
        return torch.optim.SGD(groups, schedule.learning_rate)
    if schedule.optimizer == "adam":
        return torch.optim.Adam(groups, fused=FUSED)
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=FUSED)
