"""When to tune, and what becomes of a candidate: all of the trainer but its topics and services."""

from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Event

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError, in_words
from hpttp_ros.models.folder import ModelFolder
from hpttp_ros.personalization.profile_folder import ProfileFolder
from hpttp_ros.priority import use_only_idle_time
from hpttp_ros.training.loop import Watch
from hpttp_ros.training.recipe import Trained
from hpttp_ros.training.site.buffer import Buffer
from hpttp_ros.training.site.collector import Collector
from hpttp_ros.training.site.judge import LEAST_JUDGED, Verdict
from hpttp_ros.training.site.rounds import Outcome, Rounds
from hpttp_ros.training.site.settings import TrainerSettings
from hpttp_ros.training.site.split import split_in_time
from hpttp_ros.training.site.trial import discard_candidate

MOST_PATIENCE = 4  # times `round_seconds`; each failure doubles the wait, so a site with nothing new costs little
LEAST_NEW = 2 * LEAST_JUDGED  # s of motion for a round that the user asks for


class _Round:
    def __init__(self, worker: ThreadPoolExecutor, work: Callable[[Watch], Outcome], admitted: float) -> None:
        self.admitted = admitted  # the buffer's count when it began
        self.doing, self.done, self.dropped = "preparing", 0.0, Event()
        self.outcome: Future[Outcome] = worker.submit(work, self._watch)

    def _watch(self, doing: str, done: float) -> None:
        if self.dropped.is_set():
            raise CancelledError
        self.doing, self.done = doing, done


class Tuner:
    """Call it from one thread, and `tick` it now and then. Only that thread changes which model is in use."""

    def __init__(
        self,
        settings: TrainerSettings,
        folder: ModelFolder,
        rounds: Rounds,
        say: Callable[[str], None],
        profile_folder: str = "",
    ) -> None:
        self._settings, self.folder, self._rounds, self._say = settings, folder, rounds, say
        self._profiles = ProfileFolder(profile_folder) if profile_folder else None
        self._profile_files: set[str] = set()
        self._worker = ThreadPoolExecutor(1, initializer=use_only_idle_time if settings.low_priority else None)
        self._round: _Round | None = None
        self._candidate: Trained | None = None  # one that has passed
        self._in_use = folder.current()
        self.running, self.problem = True, ""
        self.verdict: Verdict | None = None  # the latest
        self.judged = self.promoted = 0
        self.forget()
        self._asked = bool(rounds.recordings)
        discard_candidate(folder.path)  # of a trainer that was killed

    @property
    def state(self) -> str:
        if self._round:
            return self._round.doing
        if self._candidate:
            return "waiting for ~/promote"
        if not self.running:
            return "stopped"
        return "finished" if self._rounds.recordings else "collecting"

    @property
    def progress(self) -> float:
        """The share done of what `state` names."""
        return self._round.done if self._round else min(self._new_seconds / self._needed, 1.0)

    def watch(self, stamp: float, people: Mapping[int, Array], doubtful: bool = False) -> None:
        if self.running:
            self._collector.watch(stamp, people, doubtful)

    def tick(self) -> None:
        self._heed_the_user()
        if self._round and self._round.outcome.done():
            outcome, self._used, self._round = self._round.outcome, self._round.admitted, None
            try:
                self._conclude(*outcome.result())
            except Exception as error:  # the next round may fare better, and the forecaster is not affected
                self.problem = in_words(error)
        if self.running and not (self._round or self._candidate):
            self._begin_if_due()

    def start(self) -> str:
        """Go on, and begin a round without waiting for as much motion as usual."""
        self._heed_the_user()
        self.running, self._asked, self._candidate = True, not self._round, None
        self.tick()
        return "a round is under way" if self._round else f"a round begins once there are {LEAST_NEW:g} s of new motion"

    def stop(self) -> str:
        self.running = False
        self._drop_round()
        return "stopped collecting and training until ~/start"

    def promote(self) -> str:
        self._heed_the_user()
        if not self._candidate:
            raise HpttpError("no candidate has passed and is waiting: see the verdict on /diagnostics")
        try:
            self._in_use = self.folder.promote(*self._candidate)
        except OSError as error:
            raise HpttpError(
                f"cannot write to {self.folder.path} ({error.strerror}): make room, then call ~/promote"
            ) from error
        self._candidate, self.promoted, self.problem = None, self.promoted + 1, ""
        self._say(news := f"promoted {self._in_use}")
        return news

    def roll_back(self) -> str:
        if not self.folder.roll_back():
            raise HpttpError(f"there is nothing to roll back in {self.folder.path}")
        self._heed_the_user()
        return f"rolled back to {self._in_use or 'the original model'}; stopped until ~/start"

    def forget(self) -> None:
        """Drop all that is held about people, bar the promoted models."""
        self._drop_round()
        self.buffer = Buffer(self._settings.buffer_seconds)
        self._collector = Collector(self.buffer)
        self._used, self._needed, self._asked = 0.0, self._settings.round_seconds, False

    def close(self) -> None:
        self.stop()
        self._worker.shutdown()

    @property
    def _new_seconds(self) -> float:
        return self.buffer.admitted - self._used

    def _begin_if_due(self) -> None:
        if self._rounds.recordings:
            if self._asked:
                self._begin(partial(self._rounds.recorded, self._in_use))
        elif self._new_seconds >= (LEAST_NEW if self._asked else self._needed):
            # Only new time is held out: neither model has trained on it, and no earlier verdict has used it.
            split = split_in_time(self.buffer.people(), self._new_seconds)
            self._begin(partial(self._rounds.live, split, self._in_use))

    def _begin(self, work: Callable[[Watch], Outcome]) -> None:
        self._round, self._asked = _Round(self._worker, work, self.buffer.admitted), False

    def _conclude(self, model: Trained | None, verdict: Verdict) -> None:
        self.verdict, self.judged, self.problem = verdict, self.judged + 1, ""
        self._say(f"candidate {self.judged} {'passed' if verdict.better else 'failed'}: {verdict.reason}")
        usual = self._settings.round_seconds
        self._needed = usual if verdict.better else min(2 * self._needed, MOST_PATIENCE * usual)
        if verdict.better:
            self._candidate = model
            if self._settings.auto_promote:
                self.promote()

    def _heed_the_user(self) -> None:
        """The next round must not undo an erasure, a roll back or the choice of the shipped model."""
        self._notice_erased()
        if (current := self.folder.current()) != self._in_use:
            self._in_use = current
            self._say(f"the model in use was changed: {self.stop()}")

    def _notice_erased(self) -> None:
        """While no forecaster runs, nobody announces an erasure."""
        with suppress(HpttpError):  # an unreadable folder is the forecaster's to report
            known, self._profile_files = self._profile_files, self._profiles.files() if self._profiles else set()
            if known - self._profile_files:
                self.forget()

    def _drop_round(self) -> None:
        if self._round:
            self._round.dropped.set()
        self._round = self._candidate = None
