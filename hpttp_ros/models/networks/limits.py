"""What a network's design asks of a `Spec`."""

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.spec import Spec


def require_history(spec: Spec, least: int, network: str) -> None:
    if spec.history_frames < least:
        raise HpttpError(f"{network} needs history_frames of at least {least}, but it is {spec.history_frames}")
