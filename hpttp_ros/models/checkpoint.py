"""A trained predictor as a file."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.storage import read_tensors, write_tensors

SHIPPED = Path(__file__).parent / "weights" / "body13.safetensors"


def save_checkpoint(predictor: Predictor, path: Path, training: dict[str, Any]) -> None:
    """`training` records how it was made. Half precision halves the file and moves a forecast by under a millimetre."""
    weights = {name: weight.half() for name, weight in predictor.state_dict().items()}
    write_tensors(path, "checkpoint", weights, {"spec": asdict(predictor.spec), "training": training})


def load_checkpoint(path: Path | str = "") -> Predictor:
    """The predictor in that file, or else the shipped one, ready to forecast."""
    path = Path(path or SHIPPED).expanduser()
    weights, description = read_tensors(path, "checkpoint")
    try:
        spec = description["spec"]
        predictor = Predictor(Spec(**spec | {"joint_names": tuple(spec["joint_names"])}))
        predictor.load_state_dict(weights)
    except (KeyError, TypeError, RuntimeError) as error:
        raise HpttpError(f"the weights in {path} do not fit the model that it describes: train it again") from error
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise HpttpError(f"some weights in {path} are not finite: copy it again, or train it again")
    return predictor.eval()
