"""Whose claim on the memory each of the caller's ids holds."""

from collections import OrderedDict
from collections.abc import Hashable
from itertools import count

from hpttp_ros.tracking.track import NO_ID

REMEMBERED_IDS = 10_000


class Owners:
    def __init__(self) -> None:
        self._unused = count()
        self._by_id: OrderedDict[Hashable, int] = OrderedDict()

    def of(self, given_id: Hashable) -> int:
        """The owner that this id had before, or else a new one."""
        return self._by_id[given_id] if given_id in self._by_id else next(self._unused)

    def remember(self, given_id: Hashable, owner: int) -> None:
        """An id keeps its first owner, so that a brief swap of ids does not swap two people's pasts."""
        if given_id is not NO_ID:
            self._by_id.setdefault(given_id, owner)
            self._by_id.move_to_end(given_id)
            if len(self._by_id) > REMEMBERED_IDS:
                self._by_id.popitem(last=False)
