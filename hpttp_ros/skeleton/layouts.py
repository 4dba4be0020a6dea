"""The joint orders that trackers use. Left and right are the person's own."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from hpttp_ros.errors import HpttpError
from hpttp_ros.skeleton.layout_file import read_layout


def _left(parts: str) -> str:
    return " ".join(f"left_{part}" for part in parts.split())


def _right(parts: str) -> str:
    return _left(parts).replace("left_", "right_")


def _pairs(parts: str) -> str:
    return " ".join(f"left_{part} right_{part}" for part in parts.split())


_ARM, _LEG = "shoulder elbow wrist", "hip knee ankle"
_FACE_OPENPOSE = "right_eye left_eye right_ear left_ear"
_ARM_AZURE = f"clavicle {_ARM} hand handtip thumb"
_AZURE = (
    f"pelvis spine chest neck {_left(_ARM_AZURE)} {_right(_ARM_AZURE)} {_left(_LEG)} left_foot {_right(_LEG)} "
    f"right_foot head nose {_left('eye ear')} {_right('eye ear')}"
)
_KINECT = (
    f"pelvis spine neck head {_left(_ARM)} left_hand {_right(_ARM)} right_hand {_left(_LEG)} left_foot "
    f"{_right(_LEG)} right_foot"
)
_OPENPOSE = f"nose neck {_right(_ARM)} {_left(_ARM)} {_right(_LEG)} {_left(_LEG)} {_FACE_OPENPOSE}"
_ORDERS = {
    "body13": f"head {_left(_ARM)} {_left(_LEG)} {_right(_ARM)} {_right(_LEG)}",
    "coco17": f"nose {_pairs('eye ear')} {_pairs(_ARM)} {_pairs(_LEG)}",
    "openpose18": _OPENPOSE,
    "openpose25": (
        f"nose neck {_right(_ARM)} {_left(_ARM)} pelvis {_right(_LEG)} {_left(_LEG)} {_FACE_OPENPOSE} "
        f"{_left('big_toe small_toe heel')} {_right('big_toe small_toe heel')}"
    ),
    "zed18": _OPENPOSE,
    "zed34": f"{_AZURE} {_pairs('heel')}",
    "zed38": (
        f"pelvis lower_spine spine chest neck nose {_pairs('eye ear clavicle')} {_pairs(_ARM)} {_pairs(_LEG)} "
        f"{_pairs('big_toe small_toe heel thumb index middle pinky')}"
    ),
    "azure_kinect32": _AZURE,
    "kinect20": _KINECT,
    "kinect25": f"{_KINECT} chest {_left('handtip thumb')} {_right('handtip thumb')}",
    "nite15": f"head neck {_pairs('shoulder elbow hand')} spine {_pairs('hip knee foot')}",
    "mediapipe33": (
        f"nose {_left('eye_inner eye eye_outer')} {_right('eye_inner eye eye_outer')} {_pairs('ear mouth')} "
        f"{_pairs(_ARM)} {_pairs('pinky index thumb')} {_pairs(_LEG)} {_pairs('heel foot')}"
    ),
    "h36m17": f"pelvis {_right(_LEG)} {_left(_LEG)} spine chest neck head {_left(_ARM)} {_right(_ARM)}",
    "smpl24": (
        f"pelvis {_pairs('hip')} lower_spine {_pairs('knee')} spine {_pairs('ankle')} chest {_pairs('foot')} neck "
        f"{_pairs('clavicle')} head {_pairs(_ARM)} {_pairs('hand')}"
    ),
}
LAYOUTS = {name: tuple(order.split()) for name, order in _ORDERS.items()}
BODY13 = LAYOUTS["body13"]


def joint_names_of(layout: str | Path | Sequence[str]) -> tuple[str, ...]:
    """The joints of a layout given by its name, in a YAML file, or joint by joint."""
    if isinstance(layout, str) and layout in LAYOUTS:
        return LAYOUTS[layout]
    if isinstance(layout, str | Path):
        if not Path(layout).suffix:
            raise HpttpError(
                f"unknown layout {str(layout)!r}: list the joints in a .yaml file, or choose from {', '.join(LAYOUTS)}"
            )
        layout = read_layout(Path(layout).expanduser())
    if not isinstance(layout, Iterable) or isinstance(layout, set | frozenset):
        raise HpttpError(f"a {type(layout).__name__} gives no order of joints: list them by name, or name a layout")
    names = tuple(str(name) for name in layout)
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise HpttpError(f"the joint {', '.join(repeated)} is listed twice: give each joint its own name")
    return names
