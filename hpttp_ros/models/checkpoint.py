"""A trained predictor as a file."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.networks.registry import NETWORKS
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.storage import read_tensors, restore, weights_of, write_tensors

SHIPPED = Path(__file__).parent / "weights" / "body13.safetensors"


def checkpoint_path(path: Path | str) -> Path:
    return Path(path or SHIPPED).expanduser()


def save_checkpoint(predictor: Predictor, path: Path, training: dict[str, Any]) -> None:
    """`training` records how it was made."""
    write_tensors(path, "checkpoint", weights_of(predictor), {"spec": asdict(predictor.spec), "training": training})


def load_checkpoint(path: Path | str = "", network: str = "") -> Predictor:
    """The predictor in that file, or else the shipped one. A file never causes an import: only `network` can."""
    path = checkpoint_path(path)
    weights, description = read_tensors(path, "checkpoint")
    try:
        spec = Spec(**description["spec"])
        spec = replace(spec, joint_names=tuple(spec.joint_names), parents=tuple(spec.parents))
        if spec.network != network and (network or spec.network not in NETWORKS):
            cure = "leave network unset" if spec.network in NETWORKS else "if you trust that code, set network to it"
            raise HpttpError(f"{path} holds the network {spec.network}: {cure}")
        predictor = Predictor(spec)
    except (KeyError, TypeError, RuntimeError) as error:
        raise HpttpError(f"{path} does not describe a model: copy it again, or train it again") from error
    restore(predictor, weights, path)
    return predictor
