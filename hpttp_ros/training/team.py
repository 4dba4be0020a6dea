"""The processes that train together under torchrun. Without it, a team of one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, distributed

from hpttp_ros.models.devices import choose_device

Shared = TypeVar("Shared")


class Team(NamedTuple):
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone prints, and reads and writes progress, so that the others need no shared disk."""
        return self.rank == 0

    def share(self, value: Shared) -> Shared:
        """The leader's value. Its tensors must be on the CPU."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def average(self, gradients: Sequence[Tensor]) -> None:
        if self.size > 1:
            distributed.all_reduce(flat := torch.cat([gradient.flatten() for gradient in gradients]) / self.size)
            for gradient, mean in zip(gradients, flat.split_with_sizes([g.numel() for g in gradients]), strict=True):
                gradient.copy_(mean.view_as(gradient))


@contextmanager
def join_team(device_name: str) -> Iterator[Team]:
    device = choose_device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device)
        return
    if device.type == "cuda":
        torch.cuda.set_device(device := choose_device(f"cuda:{os.environ['LOCAL_RANK']}"))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
