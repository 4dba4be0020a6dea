"""Left for right, in the body's frame."""

import numpy as np
import torch
from torch import Tensor, nn

from hpttp_ros.arrays import Array
from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.precision import full_precision
from hpttp_ros.models.spec import Spec
from hpttp_ros.skeleton.anatomy import mirror_order


def pose_mirror(spec: Spec) -> Array:
    """[3 J, 3 J]: takes a pose's coordinates to those of its mirror image."""
    return np.kron(np.eye(len(spec.joint_names))[mirror_order(spec.joint_names)], np.diag([1, -1, 1]))


class Mirror(nn.Module):
    joint_twins: Tensor
    of_pose: Tensor
    reflection: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        twins = np.eye(len(spec.joint_names))[mirror_order(spec.joint_names)]
        add_constants(
            self,
            joint_twins=twins,
            of_pose=pose_mirror(spec),
            reflection=[1.0, -1.0, 1.0],
        )

    def poses(self, poses: Tensor) -> Tensor:
        return (poses.flatten(2) @ self.of_pose).view_as(poses)

    def both_ways(self, network: nn.Module, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """The mean of its futures for the histories and for their mirror images, and the features of all, in turn."""
        with full_precision(joints):
            doubled = torch.cat([joints, self.poses(joints)]), torch.cat([seen, seen @ self.joint_twins])
        poses, features = network(*doubled)
        with full_precision(joints):
            return poses[: len(joints)].lerp(self.poses(poses[len(joints) :]), 0.5), features
