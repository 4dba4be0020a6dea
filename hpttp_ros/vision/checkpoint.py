"""An estimator's file. It holds all that personalization needs, the VGG too, so that opening it fetches nothing."""

from dataclasses import asdict
from pathlib import Path

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.storage import read_tensors, restore, weights_of, write_tensors
from hpttp_ros.vision.estimator import Estimator
from hpttp_ros.vision.spec import VARIANTS, Spec

KIND = "keypoint estimator"


def save_estimator(estimator: Estimator, path: Path) -> None:
    write_tensors(path, KIND, weights_of(estimator), {"spec": asdict(estimator.spec), "held_out": estimator.held_out})


def load_estimator(path: Path | str) -> Estimator:
    """On the CPU, frozen and in evaluation mode."""
    weights, description = read_tensors(path := Path(path).expanduser(), KIND)
    try:
        spec = description["spec"]
        estimator = Estimator(Spec(tuple(spec["joint_names"]), VARIANTS[VARIANTS.index(spec["variant"])], spec["size"]))
        estimator.held_out = dict(description["held_out"])
    except (KeyError, TypeError, ValueError) as error:
        raise HpttpError(f"{path} describes no estimator that this hpttp_ros knows: upgrade the package") from error
    restore(estimator, weights, path)
    return estimator
