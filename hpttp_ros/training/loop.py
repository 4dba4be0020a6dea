"""The training loop."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.checkpoint import save_checkpoint
from hpttp_ros.models.devices import choose_device
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.skeleton.anatomy import mirror_order
from hpttp_ros.training.curriculum import Curriculum
from hpttp_ros.training.geometry import facing, turned
from hpttp_ros.training.loss import forecast_loss
from hpttp_ros.training.people import People, all_runs
from hpttp_ros.training.progress import Progress
from hpttp_ros.training.settings import TrainingSettings
from hpttp_ros.training.validation import Errors, Validation

ROUND_EXAMPLES = 128_000  # after each round the model is validated, progress saved and the motion imagined anew
WARM_UP = 0.02  # of the steps
WEIGHT_DECAY = 0.1
KEY_BATCHES = 16


def new_predictor(spec: Spec, people: People, seed: int) -> Predictor:
    torch.manual_seed(seed)
    predictor = Predictor(spec)
    poses = np.concatenate([run.joints[::10] for run in all_runs(people)])
    poses = turned(poses - poses[:, spec.hips].mean(axis=1, keepdims=True), facing(poses, spec.joint_names).conj())
    if unseen := [
        name for name, never in zip(spec.joint_names, np.isnan(poses).all(axis=(0, 2)), strict=True) if never
    ]:
        raise HpttpError(
            f"the recordings never show {', '.join(unseen)} together with the hips: use --fine-tune, or another --body"
        )
    pose = np.nanmedian(poses, axis=0)
    predictor.body_frame.rest_pose.copy_(torch.tensor(pose + pose[mirror_order(spec.joint_names)] * [1, -1, 1]) / 2)
    return predictor


def train(
    predictor: Predictor, people: People, held_out: People, settings: TrainingSettings, output: Path
) -> tuple[dict[str, Errors], dict[str, Errors]]:
    """Write the weights that validate best to `output`. Returns each held-out person's errors before and after."""
    spec, device = predictor.spec, choose_device(settings.device)
    fingerprint, resume_file = _fingerprint(predictor, people, held_out, settings), Path(f"{output}.resume")
    curriculum, validation = Curriculum(all_runs(people), spec, settings.corridor_share), Validation(held_out, spec)
    before, optimizer = validation.by_person(predictor.to(device)), _optimizer(predictor)
    progress = Progress(resume_file, fingerprint, predictor, optimizer)
    round_steps = max(1, min(ROUND_EXAMPLES // settings.batch_size, settings.steps // 5))
    if progress.step:
        print(f"Resuming at step {progress.step} from {resume_file}", flush=True)
    else:
        progress.record(0, validation.mean(predictor))

    with tqdm(total=settings.steps, initial=progress.step, unit="step", desc="Training", mininterval=1) as bar:
        for start in range(progress.step, settings.steps, round_steps):
            # Seeded by the round, so that a resumed training repeats an unbroken one.
            rng = np.random.default_rng([settings.seed, start])
            torch.manual_seed(int(rng.integers(2**31)))
            steps = min(round_steps, settings.steps - start)
            predictor.train()
            for step, (history, truth) in enumerate(curriculum.batches(steps, settings.batch_size, rng), start):
                done = (step + 0.5) / settings.steps
                for group in optimizer.param_groups:
                    group["lr"] = settings.learning_rate * min(done / WARM_UP, 1 - done)
                with torch.autocast(device.type, torch.bfloat16, enabled=settings.mixed_precision):
                    prediction = predictor(history.to(device))
                optimizer.zero_grad()
                forecast_loss(prediction, truth.to(device), spec).backward()  # type: ignore[no-untyped-call]
                torch.nn.utils.clip_grad_norm_(predictor.parameters(), 1.0, foreach=True)
                optimizer.step()
                bar.update()
            progress.record(start + steps, error := validation.mean(predictor))
            bar.set_postfix_str(f"validation {error:.1f} mm, best {progress.best_error:.1f} mm")

    predictor.load_state_dict(progress.best_weights)
    samples = curriculum.batches(KEY_BATCHES, settings.batch_size, np.random.default_rng(settings.seed))
    predictor.eval().fit_keys(history.to(device) for history, _ in samples)
    save_checkpoint(predictor, output, asdict(settings) | {"best_step": progress.best_step})
    resume_file.unlink()
    return before, validation.by_person(predictor)


def _optimizer(predictor: Predictor) -> torch.optim.Optimizer:
    matrices, rest = ([p for p in predictor.parameters() if (p.ndim > 1) is wanted] for wanted in (True, False))
    groups = [{"params": matrices, "weight_decay": WEIGHT_DECAY}, {"params": rest, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=torch.__version__ >= "2.4")


def _fingerprint(predictor: Predictor, people: People, held_out: People, settings: TrainingSettings) -> str:
    digest = hashlib.sha256(repr(asdict(settings) | {"device": None}).encode())
    for run in all_runs(people) + all_runs(held_out):
        digest.update(run.stamps.tobytes() + run.joints.tobytes())
    for weight in predictor.state_dict().values():
        digest.update(weight.cpu().numpy().tobytes())
    return digest.hexdigest()
