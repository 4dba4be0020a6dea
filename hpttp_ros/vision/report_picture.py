"""A study as a picture, after the poster's."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpttp_ros.arrays import Array
from hpttp_ros.vision.crops import CROP_SIZE
from hpttp_ros.vision.estimator import Estimator
from hpttp_ros.vision.heatmaps import expected_points, peaks
from hpttp_ros.vision.study import online_gains

LEAST_AFFINITY = 0.1  # that is drawn


def report_picture(estimator: Estimator, crops: Array, summaries: Mapping[str, Mapping[str, Any]]) -> bytes:
    """A PNG: the two sets of keypoints on some crops, over each set's gain against frames seen."""
    charted = {name: online for name, summary in summaries.items() if (online := online_gains(summary))}
    sheet = Figure((2.4 * max(len(crops), 3), 8.5 if charted else 5.3))
    grid = sheet.add_gridspec(2 if charted else 1, 1, height_ratios=[5, 3] if charted else [5], left=0.06, right=0.98)
    grid.update(top=0.92, bottom=0.07, hspace=0.15)
    sheet.suptitle("Above: self-supervised keypoints. Below: joints. Lines: affinities from 0.1 (blue) to 1 (red)")
    cells = grid[0].subgridspec(1, len(crops), wspace=0.03)
    for index, crop in enumerate(crops):
        _draw_affinities(sheet.add_subplot(cells[index]), estimator, crop)
    for index, (name, online) in enumerate(charted.items()):
        axes = sheet.add_subplot(grid[1].subgridspec(1, len(charted))[index], xlabel="Frames seen", ylabel="PCK gained")
        axes.set_title(name.replace("$", r"\$"))
        axes.axhline(0, color="grey", linewidth=0.8)
        for run, spans in online.items():
            axes.plot(list(spans), list(spans.values()), marker="o", label=run)
        axes.legend()
    sheet.savefig(png := BytesIO(), format="png")
    return png.getvalue()


def _draw_affinities(axes: Axes, estimator: Estimator, crop: Array) -> None:
    """The crop twice, one above the other."""
    with torch.no_grad():
        maps = estimator(estimator.seen(crop[None]))
    joints, confidences = (x[0].cpu().numpy() for x in peaks(maps.joints))
    joints, found = joints + np.array([0, CROP_SIZE]), confidences > 0.2
    axes.imshow(np.vstack([crop, crop]))
    axes.set_axis_off()
    axes.scatter(joints[found, 0], joints[found, 1], s=22, c="lime", edgecolors="black", zorder=3)
    if maps.keypoints is None:
        return
    keypoints = expected_points(maps.keypoints, estimator.spec.sizes.sharpness)[0].cpu().numpy()
    axes.scatter(keypoints[:, 0], keypoints[:, 1], s=16, c="white", edgecolors="black", zorder=3)
    if maps.affinity is not None:
        weights = maps.affinity[0].cpu().numpy() * found[:, None]
        for joint, keypoint in np.argwhere(weights >= LEAST_AFFINITY):
            colour = colormaps["turbo"](weights[joint, keypoint])
            axes.plot(*np.transpose([joints[joint], keypoints[keypoint]]), color=colour, linewidth=1)
