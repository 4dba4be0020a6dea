"""The data sets by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from hpttp_ros.experiments.dataset import Dataset
from hpttp_ros.experiments.grab import read_grab
from hpttp_ros.experiments.human36m import read_human36m
from hpttp_ros.experiments.humaneva import read_humaneva

READERS: dict[str, Callable[[Path | str], Dataset]] = {
    "human36m": read_human36m,
    "human36m17": partial(read_human36m, joints=17),
    "humaneva": read_humaneva,
    "grab": read_grab,
}
