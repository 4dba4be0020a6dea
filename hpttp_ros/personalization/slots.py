"""Which moments a full memory keeps."""

import numpy as np


class Slots:
    """Greedy-dual eviction: a moment lasts in proportion to its squared novelty.

    So an hour of standing cycles through a few slots, while even the oddest moment gives way in the end.
    """

    def __init__(self, size: int) -> None:
        self._expiry = np.zeros(size)
        self._serials = np.full(size, -1)
        self._slots: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._slots)

    def find(self, serial: int) -> int:
        """The moment's slot, or -1."""
        return self._slots.get(serial, -1)

    def claim(self, serial: int, novelty: float) -> int:
        """The first empty slot, or else that of the moment due to go next."""
        slot = int(self._expiry.argmin())
        self._slots.pop(int(self._serials[slot]), None)
        self._slots[serial], self._serials[slot] = slot, serial
        self._expiry[slot] += novelty**2
        return slot
