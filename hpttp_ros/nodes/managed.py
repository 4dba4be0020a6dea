"""A lifecycle node that survives its manager's mistakes, and can do without a manager."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from hpttp_ros.errors import HpttpError


class ManagedNode(LifecycleNode):  # type: ignore[misc]
    """Subclasses give the four steps. One that raises leaves the state as it was, and the log says why."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._failure: Exception | None = None
        self._starting = False
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(self._change_state_or_refuse, service.callback)

    def configure(self) -> None:
        raise NotImplementedError

    def activate(self) -> None:
        raise NotImplementedError

    def deactivate(self) -> None:
        raise NotImplementedError

    def cleanup(self) -> None:
        raise NotImplementedError

    def start(self) -> None:
        """Become active, or raise what prevents it."""
        self._starting = True
        for trigger in (self.trigger_configure, self.trigger_activate):
            trigger()
            if self._failure:
                raise self._failure
        self._starting = False

    def on_configure(self, _: Any) -> Any:
        return self._attempt(self.configure)

    def on_activate(self, _: Any) -> Any:
        return self._attempt(self.activate)

    def on_deactivate(self, _: Any) -> Any:
        return self._attempt(self.deactivate)

    def on_cleanup(self, _: Any) -> Any:
        return self._attempt(self.cleanup)

    def on_shutdown(self, _: Any) -> Any:
        return self._attempt(self.deactivate, self.cleanup)

    def _attempt(self, *steps: Callable[[], None]) -> Any:
        try:
            for step in steps:
                step()
        except Exception as error:  # rclpy would swallow it without a word
            self._failure = error
            if not self._starting:
                self.get_logger().error(str(error) if isinstance(error, HpttpError) else repr(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _change_state_or_refuse(self, change_state: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        try:
            return change_state(request, response)
        except RuntimeError:  # rclpy lets this end the process
            self.get_logger().warning("refused a transition that this state lacks: see `ros2 lifecycle list`")
            return ChangeState.Response(success=False)
