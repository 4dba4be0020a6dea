"""A network of your own. Training, hidden joints, the path, the radius and every personalization come with it.

    export PYTHONPATH=$PWD/examples:$PYTHONPATH
    hpttp train RECORDINGS --network own_network:OwnNetwork --output own.safetensors

A checkpoint never imports code by itself, so name the network again wherever you run it:

    hpttp evaluate RECORDINGS --checkpoint own.safetensors --network own_network:OwnNetwork
    ros2 run hpttp_ros forecaster_node --ros-args -p checkpoint:=$PWD/own.safetensors -p network:=own_network:OwnNetwork

    Forecaster("body13", checkpoint="own.safetensors", network="own_network:OwnNetwork")

`hpttp_ros.models.networks` describes the interface, with its optional parts.
"""

from torch import Tensor, nn

from hpttp_ros.models.spec import Spec

WIDTH = 64


class OwnNetwork(nn.Module):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        pose_size = 3 * len(spec.joint_names)
        self.encode = nn.Sequential(nn.Linear(spec.history_frames * pose_size, WIDTH), nn.SiLU())
        self.decode = nn.Linear(WIDTH, spec.pose_frames * pose_size)

    def forward(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """`joints` is [B, T, J, 3], in metres and in the body's frame. `seen` is [B, T, J], 0 where one was filled in.

        Returns the future, [B, N, J, 3], and the features by which moments are compared, [B, nodes, width].
        """
        last_pose = joints[:, -1:]
        features = self.encode((joints - last_pose).flatten(1))
        moves = self.decode(features).view(len(joints), -1, *joints.shape[2:])
        return last_pose + moves, features[..., None]
