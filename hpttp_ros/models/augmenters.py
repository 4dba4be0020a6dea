"""H/P-TTP's two augmenters: learned changes of style, and noise."""

import numpy as np
import torch
from torch import Tensor, nn

from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.networks.gsps import LATENT_SIZE, Gsps
from hpttp_ros.models.spec import Spec
from hpttp_ros.settings import ViewSettings

VARIANCE_STEP = 5  # mm² from one noisy view to the next


class Augmenters(nn.Module):
    deviations: Tensor

    def __init__(self, spec: Spec, views: ViewSettings) -> None:
        super().__init__()
        self.views = views
        if views.implicit_views:
            self.generator = Gsps(spec, views.implicit_cap / 1000)
        variances = views.least_variance + VARIANCE_STEP * np.arange(views.explicit_views)
        add_constants(self, deviations=np.sqrt(variances)[:, None, None, None] / 1000)

    def forward(self, joints: Tensor, rng: torch.Generator | None = None) -> Tensor:
        """[B, T, J, 3] to [B, H + K, T, J, 3]. Both work on the clean history, side by side."""
        styled = [self.implicit(joints, rng)] if self.views.implicit_views else []
        return torch.cat([*styled, self.explicit(joints, rng)], dim=1)

    def implicit(self, joints: Tensor, rng: torch.Generator | None = None) -> Tensor:
        latents = torch.randn(len(joints), self.views.implicit_views, 2, LATENT_SIZE, generator=rng)
        styled: Tensor = self.generator(joints, latents.to(joints))
        return styled

    def explicit(self, joints: Tensor, rng: torch.Generator | None = None) -> Tensor:
        """Eq. 4."""
        noise = torch.randn(len(joints), self.views.explicit_views, *joints.shape[1:], generator=rng)
        return torch.addcmul(joints[:, None], self.deviations, noise.to(joints))
