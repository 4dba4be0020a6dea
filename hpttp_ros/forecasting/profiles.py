"""Keeps what a forecaster has learned of named people, and brings it back when they return."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import torch

from hpttp_ros.errors import HpttpError
from hpttp_ros.forecasting.chores import Chore, finish, in_background
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.personalization.memory import PORTION, Memory
from hpttp_ros.personalization.profile_folder import ProfileFolder, clean_name, file_of


class Profiles:
    """`name`, `save` and `erase` wait for the disk. Their -ing forms do the same between frames, one at a time."""

    def __init__(
        self, forecaster: Forecaster, folder: Path | str, on_erased: Callable[[], None] = lambda: None
    ) -> None:
        if not isinstance(forecaster.personalization, Memory):
            raise HpttpError("a profile is part of the memory: set personalization to memory, or set no profile folder")
        self.folder, self._forecaster, self._on_erased = ProfileFolder(folder), forecaster, on_erased
        self.awaited: dict[str, int] = {}  # the owner that each profile is to be recalled for
        self._names: dict[int, str] = {}  # by person
        self._saved: dict[int, int] = {}  # the memory's revision when each person was last saved
        self._files = self.folder.files()  # known to have existed
        self._erased: set[tuple[int, str]] = set()  # each track that was there as its profile's file was erased

    def name(self, person: int, name: str) -> None:
        """Say who the track with that number is, and recall their profile or else start one."""
        self.notice_erased()
        self.note(person, name)
        finish(self.recalling())

    def save(self) -> None:
        finish(self.saving())

    def erase(self, name: str) -> bool:
        """From the disk and the memory. False if there was no such profile."""
        if found := file_of(name) in self._files | self.folder.files() or clean_name(name) in self._names.values():
            self._forget({file_of(name)})
        self.folder.erase(name)
        return found

    def note(self, person: int, name: str) -> None:
        name = clean_name(name)
        if self._names.get(person) != name:
            if not (track := self._forecaster.tracks.get(person)):
                raise HpttpError(f"nobody is tracked as person {person!r}: give the number that the forecasts carry")
            if (person, file_of(name)) in self._erased:  # a recogniser that repeats itself must not undo that
                raise HpttpError(f"the profile of person {person} was erased: name them only on a later visit")
            self._names[person], self._saved[person], self.awaited[name] = name, 0, track.owner

    @torch.inference_mode()
    def recalling(self) -> Chore:
        while self.awaited:
            name, owner = self.awaited.popitem()
            if file_of(name) in self.folder.files():
                yield from self._reading(name, owner)
            yield from self._adding(name)  # last, so that a full disk does not keep anyone from their profile

    def saving(self) -> Chore:
        """One profile's failure is raised only once the others are saved."""
        self._forecaster.study()
        self.notice_erased()
        failure = None
        for name in set(self._names.values()):
            try:
                yield from self._adding(name)
            except (HpttpError, OSError) as error:
                failure = error
        present = {*self._forecaster.tracks, *self._memory.moments.slots["person"].tolist()}
        self._keep({person for person in self._names if person in present})
        if failure:
            raise failure

    def notice_erased(self) -> None:
        """Forget those whose files someone else has deleted."""
        files = self.folder.files()
        if gone := self._files - files:
            self._forget(gone)
        self._files = files

    @property
    def _memory(self) -> Memory:
        """A swap of models replaces it."""
        return cast(Memory, self._forecaster.personalization)

    def _reading(self, name: str, owner: int) -> Chore:
        self._files.add(file := file_of(name))
        moments = yield from in_background(partial(self.folder.read, name, self._forecaster.spec))
        moments = moments[: self._forecaster.settings.memory_size // 2]  # the others keep some room
        moments["person"], moments["owner"] = _stand_in(file), owner
        for start in range(0, len(moments), PORTION):
            self._memory.recall(moments[start : start + PORTION])
            yield

    def _adding(self, name: str) -> Chore:
        """Save what the tracks of that name have taught since they were last saved."""
        persons = [person for person, theirs in self._names.items() if theirs == name]
        moments, file = self._memory.moments, file_of(name)
        revision, news = moments.revision, np.zeros(len(moments.slots), bool)
        for person in persons:
            news |= (moments.slots["person"] == person) & (moments.revisions > self._saved[person])
        if (create := file not in self._files) or news.any():
            add = partial(self.folder.add, name, self._forecaster.spec, moments.slots[news], create=create)
            yield from in_background(add)
            self._files.add(file)
            self._saved |= {person: revision for person in persons if self._names.get(person) == name}

    @torch.inference_mode()
    def _forget(self, files: set[str]) -> None:
        self._forecaster.study()
        persons = {person for person, name in self._names.items() if file_of(name) in files}
        self._memory.forget([*persons, *map(_stand_in, files)])
        self._forecaster.drop_pending()
        erased, tracks = {(person, file_of(self._names[person])) for person in persons}, self._forecaster.tracks
        self._erased = {(person, file) for person, file in self._erased | erased if person in tracks}
        self._keep(set(self._names) - persons)
        self.awaited = {name: owner for name, owner in self.awaited.items() if file_of(name) not in files}
        self._files -= files
        self._on_erased()

    def _keep(self, persons: set[int]) -> None:
        self._names = {person: self._names[person] for person in persons}
        self._saved = {person: self._saved[person] for person in persons}


def _stand_in(file: str) -> int:
    """The `person` of a profile's moments. It is no track's, so they never pass into another name's profile."""
    return -1 - int(file[:15], 16)
