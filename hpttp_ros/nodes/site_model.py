"""Keeps the forecaster on the model that its folder names. No message can name another."""

from rclpy.node import Node
from std_srvs.srv import Trigger

from hpttp_ros.errors import HpttpError
from hpttp_ros.forecasting.chores import Chore
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.models.folder import ModelFolder
from hpttp_ros.nodes.errands import Errands
from hpttp_ros.settings import NodeSettings


class SiteModel:
    def __init__(self, node: Node, settings: NodeSettings) -> None:
        self._log, self._errands, self._base = node.get_logger(), Errands(node), settings.checkpoint
        self._folder = ModelFolder(settings.model_folder) if settings.model_folder else None
        self._forecaster: Forecaster | None = None
        self._wanted = self._base  # in use, on its way, or refused
        self._folder_problem = ""
        node.create_service(Trigger, "~/use_shipped_model", self._use_shipped)

    @property
    def problem(self) -> str:
        cause = self._folder_problem or self._errands.problem
        return cause and f"kept the running model, since {cause}"

    def attach(self, forecaster: Forecaster | None) -> None:
        """A new forecaster takes up the site's model before its first frame.

        It comes with the configured model, whose joints and times the site's must have, and which stays if that fails.
        """
        self._errands.abandon()
        self._forecaster, self._wanted, self._errands.problem = forecaster, self._base, ""
        self.poll()
        self._errands.finish()

    def poll(self) -> None:
        if not (self._forecaster and self._folder):
            return
        try:
            wanted, self._folder_problem = str(self._folder.current() or self._base), ""
        except (HpttpError, OSError) as error:  # the launch file names a folder even for those who never train
            wanted, self._folder_problem = self._wanted, str(error)
        if wanted != self._wanted:
            self._wanted = wanted
            self._errands.abandon()
            self._errands.start(self._swapping(self._forecaster, wanted))

    def _swapping(self, forecaster: Forecaster, checkpoint: str) -> Chore:
        if checkpoint != forecaster.settings.checkpoint:
            yield from forecaster.swapping(checkpoint)
            self._log.info(f"forecasting with {checkpoint or 'the shipped model'}")

    def _use_shipped(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        try:
            if self._folder:
                self._folder.use_shipped()
        except (HpttpError, OSError) as error:
            return Trigger.Response(success=False, message=str(error))
        self.poll()
        return Trigger.Response(success=True, message=f"going on with {self._base or 'the shipped model'}")
