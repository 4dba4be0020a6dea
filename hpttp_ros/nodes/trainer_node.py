"""Connects a `Tuner` to the forecaster, and to its user."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.cloud import decode_skeletons, is_doubtful
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.models.folder import ModelFolder
from hpttp_ros.nodes.parameters import declare_settings
from hpttp_ros.nodes.status import Diagnostics
from hpttp_ros.nodes.timers import steady_timer
from hpttp_ros.nodes.trainer_inquiry import Inquiry
from hpttp_ros.recordings.motion.settings import MotionSettings
from hpttp_ros.recordings.open import open_recordings
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import ForecasterSettings, NodeSettings, setting
from hpttp_ros.training.settings import RobotTrainingSettings
from hpttp_ros.training.site.rounds import Rounds
from hpttp_ros.training.site.settings import TrainerSettings
from hpttp_ros.training.site.tuner import Tuner

FORECASTER = "forecaster"
# Best effort, so that the forecaster never waits for us or sends anything twice. The depth outlasts a busy spell.
TRACKS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
REPORT_PERIOD = 1.0  # seconds
_NO_FOLDER = "waiting for a forecaster with a model_folder: start one, or set model_folder here"


@dataclass(frozen=True)
class _ReadingSettings(MotionSettings):
    topic: str = setting("", "The topic to read, if a bag has skeletons on several")


class TrainerNode(Node):  # type: ignore[misc]
    """Asks the forecaster for its settings, so that candidates are judged as they would run."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._training, self._reading = self._group("training"), self._group("reading")
        self.settings = declare_settings(self, TrainerSettings)
        RobotTrainingSettings.of(self._training)
        _ReadingSettings.of(self._reading)
        torch.set_num_threads(self.settings.threads)
        self._diagnostics, self._problem = Diagnostics(self), ""
        self._tuner: Tuner | None = None
        self._tracks: Any = None
        self._deployed = NodeSettings()  # until the forecaster says otherwise
        self._set_up()

        self._inquiry = Inquiry(self, FORECASTER)
        self.create_subscription(Empty, f"{FORECASTER}/erased", self._forget, 10)
        for command in (Tuner.start, Tuner.stop, Tuner.promote, Tuner.roll_back):
            self.create_service(Trigger, f"~/{command.__name__}", partial(self._serve, command))
        steady_timer(self, REPORT_PERIOD, self._tick)

    def close(self) -> None:
        if self._tuner:
            self._tuner.close()

    def _group(self, prefix: str) -> dict[str, Any]:
        """The parameters `prefix.NAME` that were given. The others have defaults that depend on the job."""
        given = [name for name in self._parameter_overrides if name.startswith(f"{prefix}.")]
        descriptor = ParameterDescriptor(read_only=True, dynamic_typing=True)
        return {name.partition(".")[2]: self.declare_parameter(name, None, descriptor).value for name in given}

    def _set_up(self) -> None:
        """Begin afresh, for a forecaster with other settings. One who had stopped us finds us still stopped."""
        settings, deployed, running = self.settings, self._deployed, not self._tuner or self._tuner.running
        self.close()
        self._tuner = None
        if path := settings.model_folder or deployed.model_folder:
            folder, recordings = ModelFolder(path), self._open_recordings if settings.recordings else None
            rounds = Rounds(deployed.part(ForecasterSettings), folder.path, self._training, recordings)
            self._joint_count = len(rounds.original.spec.joint_names)
            self._tuner = Tuner(settings, folder, rounds, self.get_logger().info, deployed.profile_folder)
            self._tuner.running = running
        self._listen_afresh()

    def _open_recordings(self) -> list[Recording]:
        deployed = self._deployed
        return open_recordings(
            [Path(path).expanduser() for path in self.settings.recordings.split(":") if path],
            layout="" if deployed.layout == NodeSettings.layout else deployed.layout,
            fixed_frame=deployed.fixed_frame,
            base_frame=deployed.base_frame,
            **self._reading,
        )

    def _listen_afresh(self) -> None:
        """Frames that wait in the queue go with the old subscription."""
        if self._tracks:
            self.destroy_subscription(self._tracks)
        wanted = self._tuner and not self.settings.recordings
        self._tracks = wanted and self.create_subscription(PointCloud2, f"{FORECASTER}/tracks", self._watch, TRACKS)

    def _watch(self, cloud: PointCloud2) -> None:
        assert self._tuner
        try:
            people = dict(zip(*decode_skeletons(cloud, self._joint_count), strict=True))
            self._tuner.watch(seconds_of(cloud.header.stamp), people, is_doubtful(cloud))
        except HpttpError as error:
            self._problem = f"cannot read {self._tracks.topic_name}: {error}"

    def _forget(self, _: Empty) -> None:
        if self._tuner:
            self._tuner.forget()
            self._listen_afresh()
            self.get_logger().info("a profile was erased, so the buffer and any candidate are dropped")

    def _serve(self, command: Callable[[Tuner], str], _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        try:
            if not self._tuner:
                raise HpttpError(_NO_FOLDER)
            return Trigger.Response(success=True, message=command(self._tuner))
        except (HpttpError, OSError) as error:
            return Trigger.Response(success=False, message=str(error))

    def _tick(self) -> None:
        if (deployed := self._inquiry.poll()) and deployed != self._deployed:
            self._deployed = deployed
            self._set_up()
        if not (tuner := self._tuner):
            self._diagnostics.report("WARN", _NO_FOLDER, {})
            return
        tuner.tick()
        verdict, problem, self._problem = tuner.verdict, tuner.problem or self._problem, ""
        values = {
            "state": tuner.state,
            "progress_percent": 100 * tuner.progress,
            "buffer_s": float(tuner.buffer.seconds),
            "personalization": self._deployed.personalization,
            "model": tuner.folder.current() or self._deployed.checkpoint or "shipped",
            "candidates": tuner.judged,
            "promoted": tuner.promoted,
            "verdict": verdict and f"{'passed' if verdict.better else 'failed'}: {verdict.reason}",
        }
        self._diagnostics.report("WARN" if problem else "OK", problem or tuner.state, values)
