"""H/P-TTP's two augmenters: learned changes of style, and noise."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.networks.gsps import LATENT_SIZE, Gsps
from hpttp_ros.models.spec import Spec
from hpttp_ros.settings import ViewSettings

VARIANCE_STEP = 5  # mm² from one noisy view to the next

Randomness = torch.Generator | Sequence[torch.Generator] | None  # for all rows, or for each


class Augmenters(nn.Module):
    deviations: Tensor

    def __init__(self, spec: Spec, views: ViewSettings) -> None:
        super().__init__()
        self.views = views
        if views.implicit_views:
            self.generator = Gsps(spec, views.implicit_cap / 1000)
        variances = views.least_variance + VARIANCE_STEP * np.arange(views.explicit_views)
        add_constants(self, deviations=np.sqrt(variances)[:, None, None, None] / 1000)

    def forward(self, joints: Tensor, rng: Randomness = None) -> Tensor:
        """[B, T, J, 3] to [B, H + K, T, J, 3]. Both work on the clean history, side by side."""
        styled = [self.implicit(joints, rng)] if self.views.implicit_views else []
        return torch.cat([*styled, self.explicit(joints, rng)], dim=1)

    def implicit(self, joints: Tensor, rng: Randomness = None) -> Tensor:
        styled: Tensor = self.generator(joints, _normal(joints, (self.views.implicit_views, 2, LATENT_SIZE), rng))
        return styled

    def explicit(self, joints: Tensor, rng: Randomness = None) -> Tensor:
        """Eq. 4."""
        noise = _normal(joints, (self.views.explicit_views, *joints.shape[1:]), rng)
        return torch.addcmul(joints[:, None], self.deviations, noise)


def _normal(rows: Tensor, shape: tuple[int, ...], rng: Randomness) -> Tensor:
    """Drawn on the host, so that every device gets the same numbers."""
    if isinstance(rng, Sequence):
        return torch.stack([torch.randn(shape, generator=own) for own in rng]).to(rows)
    return torch.randn(len(rows), *shape, generator=rng).to(rows)
