"""What the messages that were heard say about the robot."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import TYPE_CHECKING

from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.transforms import TransformBuffer
from hpttp_ros.nodes.doctor.finding import Finding
from hpttp_ros.nodes.doctor.topics import Listener
from hpttp_ros.settings import NodeSettings

if TYPE_CHECKING:
    from hpttp_ros.forecasting.forecaster import Forecaster

SLOW = 8.0  # Hz
LATE = 0.3  # s
EARLY = -0.05  # s


def judge_qos(ears: Node, topic: str) -> Iterator[Finding]:
    """`ears` subscribes as the node does."""
    for name in (topic, "/tf", "/tf_static"):
        ours = [one for one in ears.get_subscriptions_info_by_topic(name) if one.node_name == ears.get_name()]
        for publisher in ears.get_publishers_info_by_topic(name):
            matches = [qos_check_compatible(publisher.qos_profile, one.qos_profile)[0] for one in ours]
            if matches and all(match == QoSCompatibility.ERROR for match in matches):
                cure = "reliable and transient local" if name == "/tf_static" else "reliable"
                yield Finding("FAULT", "QoS", f"{name} from {publisher.node_name} cannot be heard: make it {cure}")
    publishers = ears.get_publishers_info_by_topic(topic)
    if len(publishers) > 1:
        names = ", ".join(publisher.node_name for publisher in publishers)
        yield Finding("warn", "QoS", f"{topic} has {len(publishers)} publishers ({names}): give each tracker a topic")
    elif publishers:
        reliability = publishers[0].qos_profile.reliability.name.lower().replace("_", " ")
        yield Finding("ok", "QoS", f"{topic} is {reliability}, from {publishers[0].node_name}")


def judge_rate(arrivals: Sequence[float], watched: float, timeout: float) -> Finding:
    if not arrivals:
        return Finding("FAULT", "rate", f"no message in {watched:g} s: turn body tracking on, and check the camera")
    rate = (len(arrivals) - 1) / (arrivals[-1] - arrivals[0]) if len(arrivals) > 1 else 1 / watched
    if rate >= SLOW:
        return Finding("ok", "rate", f"{rate:.0f} Hz")
    text = f"only {rate:.1f} Hz: raise the tracker's frame rate, to 15 Hz or more"
    return Finding("FAULT" if rate * timeout <= 1 else "warn", "rate", text)


def judge_stamps(listener: Listener, timeout: float, simulated: bool, has_clock: bool) -> Finding:
    if simulated and not has_clock:
        return Finding("FAULT", "stamps", "nothing publishes /clock: play the bag with --clock, or unset use_sim_time")
    if not listener.stamps:
        return Finding("skip", "stamps", "no message had a stamp")
    if not any(listener.stamps) or (len(listener.stamps) > 2 and len(set(listener.stamps)) == 1):
        return Finding("FAULT", "stamps", "they are zero or frozen: stamp each message with the time of its image")
    lag = median(listener.lags)
    text = f"{1000 * abs(lag):.0f} ms" if abs(lag) < 10 else f"{abs(lag):.0f} s"
    text += " old on arrival" if lag >= 0 else " in the future"
    if EARLY <= lag <= min(LATE, timeout):
        return Finding("ok", "stamps", text)
    if has_clock and not simulated:
        cure = "/clock is published, so set use_sim_time (here, --use-sim-time)"
    else:
        cure = "synchronize the computers' clocks, as with chrony" + ", or lighten the tracker's load" * (lag > 0)
    return Finding("FAULT" if abs(lag) > timeout else "warn", "stamps", f"{text}: {cure}")


def judge_tf(transforms: TransformBuffer, camera: str, settings: NodeSettings) -> Iterator[Finding]:
    fixed, base = settings.fixed_frame, settings.base_frame
    if camera:
        problem = disconnection(transforms, fixed, camera)
        yield Finding("FAULT", "TF", problem) if problem else Finding("ok", "TF", f"{camera} to {fixed}")
    if disconnection(transforms, fixed, base):
        cure = "publish that transform, or set base_frame and fixed_frame"
        yield Finding("warn", "TF", f"{base} is not connected to {fixed}, so the robot's place is unknown: {cure}")
    else:
        yield Finding("ok", "TF", f"{base} to {fixed}")


def disconnection(transforms: TransformBuffer, target: str, source: str) -> str:
    try:
        transforms.lookup(target, source, 0)
    except HpttpError as error:
        return str(error)
    return ""


def judge_frames(frames: Sequence[Frame], problem: str, forecaster: "Forecaster | None") -> Iterator[Finding]:
    """`frames` are those that the node would have forecast from, and `problem` is what it would have reported."""
    if not frames:
        yield Finding("FAULT", "frames", f"none can be used: {problem or 'check that TF runs on the same clock'}")
        return
    yield Finding("warn", "frames", problem) if problem else Finding("ok", "frames", f"{len(frames)} were usable")
    if not (people := max(len(frame.people) for frame in frames)):
        yield Finding("skip", "bodies", "nobody is in view: stand before the camera to have units and axes checked")
    elif forecaster:
        for frame in frames:
            frame.show_to(forecaster)
        if forecaster.problem:
            yield Finding("FAULT", "bodies", forecaster.problem)
        else:
            yield Finding("ok", "bodies", f"{people} in view")
