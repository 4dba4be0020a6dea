"""The two jobs of `hpttp train`. Each keeps its progress in the folder `resume`."""

from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from hpttp_ros.forecasting.model import Model
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.settings import ForecasterSettings
from hpttp_ros.training.curriculum import Curriculum
from hpttp_ros.training.people import People
from hpttp_ros.training.recipe import Trained, prepare, resumable, train
from hpttp_ros.training.settings import RobotTrainingSettings
from hpttp_ros.training.site.buffer import Buffer
from hpttp_ros.training.site.judge import LEAST_JUDGED, Verdict
from hpttp_ros.training.site.rehearsal import Rehearsal
from hpttp_ros.training.site.split import Split, seconds_in, split_in_time
from hpttp_ros.training.site.trial import TOO_LITTLE, trial
from hpttp_ros.training.team import Team
from hpttp_ros.training.validation import Errors, Validation, hold_out


class Result(NamedTuple):
    model: Trained  # the one to use
    before: dict[str, Errors]  # by held-out person
    after: dict[str, Errors]
    verdict: Verdict | None = None


def train_and_select(
    predictor: Predictor,
    people: People,
    held_out: People | None,
    settings: RobotTrainingSettings,
    team: Team,
    resume: Path,
    new: bool,
) -> Result:
    """Keeps the weights that forecast the held-out people best."""
    if not held_out:
        people, held_out = hold_out(people, settings.seed)
    curriculum, validation = Curriculum(people, predictor.spec, settings), Validation.of(held_out, predictor.spec)
    if new:
        prepare(predictor, people, curriculum, settings.seed)
    trainer = resumable(predictor, [people, held_out], settings, team, resume)
    trainer.say(f"People to train on: {len(people)}; to validate on: {len(held_out)}")
    before = validation.by_person(predictor.to(team.device))
    return Result(train(predictor, curriculum, validation, trainer), before, validation.by_person(predictor))


def tune_and_judge(
    start: Trained,
    people: People,
    held_out: People | None,
    settings: RobotTrainingSettings,
    team: Team,
    resume: Path,
    deployed: ForecasterSettings,
) -> Result:
    """Tunes as the trainer does, and falls back on `start` unless the candidate passes."""
    Model(deployed, team.device)  # refuses before the training what the judge would after it
    people = Buffer.of(people).people()
    if not all(split := Split(people, held_out) if held_out else split_in_time(people)):
        return Result(start, {}, {}, TOO_LITTLE)
    original = start.predictor.to(team.device)
    predictor, validation = deepcopy(original), Validation.of(split.later, original.spec)
    trainer = resumable(predictor, list(split), settings, team, resume)
    trainer.say("Seconds of motion to train on: {:.0f}; to judge by: {:.0f}".format(*map(seconds_in, split)))
    if seconds_in(split.later) < LEAST_JUDGED:
        trainer.say(f"No tuning can pass on under {LEAST_JUDGED:g} s to judge by: record more, or use --no-judge")
    material = Rehearsal(split.earlier, original, settings)
    tuned, verdict = trial(predictor, material, split, trainer, deployed=deployed, original=original, scratch=resume)
    before, after = validation.by_person(original), validation.by_person(predictor)
    return Result(tuned if verdict.better else start, before, after, verdict)
