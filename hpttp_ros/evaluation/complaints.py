"""Gathers the warnings about one recording, so that they reach the report and do not tear the progress bar."""

import logging

from hpttp_ros.errors import kind_of


class Complaints(logging.Handler):
    """While entered, it takes over the package's log. It keeps the first complaint of each kind."""

    def __init__(self, recording: str) -> None:
        super().__init__(logging.WARNING)
        self._prefix, self._logger = f"{recording}: ", logging.getLogger("hpttp_ros")
        self._first: dict[str, str] = {}

    def __enter__(self) -> "Complaints":
        self._logger.addHandler(self)
        self._propagated, self._logger.propagate = self._logger.propagate, False
        return self

    def __exit__(self, *_: object) -> None:
        self._logger.removeHandler(self)
        self._logger.propagate = self._propagated

    @property
    def lines(self) -> list[str]:
        return list(self._first.values())

    def note(self, text: str) -> None:
        line = self._prefix + text.removeprefix(self._prefix)
        self._first.setdefault(kind_of(line), line)

    def emit(self, record: logging.LogRecord) -> None:
        self.note(record.getMessage())
