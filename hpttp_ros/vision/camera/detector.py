"""A ready detector of any number of people: MediaPipe's two BlazePose networks (Apache-2.0).

The first proposes a region around each face that it finds. The second reads one body in a region, and gives the
region in which to read it next.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.special import expit

from hpttp_ros.arrays import Array
from hpttp_ros.skeleton.layouts import BODY13, LAYOUTS
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.vision.camera.figure import in_view, silhouettes
from hpttp_ros.vision.camera.model_files import Model
from hpttp_ros.vision.crops import warp

LIKELY = 0.5  # the score from which a face or a body counts, and a heatmap is believed
MARGIN = 1.25  # a region's side, in diameters of the circle around the body
ANCHORS = ((28, 2), (14, 2), (7, 6))  # the first network's grids: cells a side, and proposals a cell
HIPS, CROWN = 33, 34  # two landmarks after the body's own, which span that circle's radius
REACH = 3  # cells of a heatmap, each way, that refine a landmark
ALIKE = 0.06  # the share of a region's side within which two bodies are one
_to_body = JointMapping(LAYOUTS["mediapipe33"], BODY13)


class Region(NamedTuple):
    """A square of the image, which may be turned. Pixel (0, 0) spans 0 to 1 on both axes."""

    centre: Array  # [2]
    up: Array  # [2], from the centre to the middle of the top edge

    @property
    def side(self) -> float:
        return 2 * float(np.hypot(*self.up))

    def to_image(self, points: Array) -> Array:
        """[..., 2], from 0 to 1 across the region, to pixels."""
        x, y = self.up
        return np.asarray(self.centre + (2 * points - 1) @ np.array([[-y, x], [-x, -y]]))

    def cut(self, image: Image.Image, side: int) -> Array:
        """[side, side, 3] from 0 to 1, black outside the image."""
        corner, right, below = self.to_image(np.array([[0, 0], [1 / side, 0], [0, 1 / side]]))
        matrix = np.stack([right - corner, below - corner, corner], axis=1).ravel().tolist()
        return np.asarray(warp(image, side, matrix), np.float32) / 255


class Pose(NamedTuple):
    """One person in one image."""

    pixels: Array  # [13, 2] in the order of body13, with (0, 0) the centre of the first pixel; hidden ones are guessed
    confidence: Array  # [13] from 0 to 1, that each joint is in sight
    region: Region

    def moved(self, shift: Array) -> "Pose":
        return Pose(self.pixels + shift, self.confidence, Region(self.region.centre + shift, self.region.up))

    def repeats(self, other: "Pose") -> bool:
        distances = np.linalg.norm(self.pixels - other.pixels, axis=1)[self.confidence >= np.median(self.confidence)]
        return bool(np.median(distances) < ALIKE * min(self.region.side, other.region.side))


def windows(width: int, height: int) -> list[Region]:
    """Where to search: the whole image, then overlapping parts of it, in which far people are large enough."""
    longer = max(width, height)
    side = longer / 2
    xs, ys = (np.linspace(side / 2, size - side / 2, int(np.ceil(1.5 * size / side - 0.5))) for size in (width, height))
    whole = Region(np.array([width / 2, height / 2]), np.array([0, -longer / 2]))
    return [whole, *(Region(np.array([x, y]), np.array([0, -side / 2])) for y in ys for x in xs)]


class Detector:
    """It keeps nothing between calls."""

    def __init__(self, folder: str = "", threads: int = 1) -> None:
        self._faces = Model("pose_detection.tflite", folder, threads)
        self._bodies = Model("pose_landmark_full.tflite", folder, threads)
        self._anchors = np.concatenate(
            [np.repeat((np.indices((cells, cells)).T.reshape(-1, 2) + 0.5) / cells, n, axis=0) for cells, n in ANCHORS]
        )

    def search(self, image: Image.Image, window: Region, known: Sequence[Pose]) -> list[Pose]:
        """The people in a window who are not among those known."""
        # The first network favours the clearest person, and would often overlook whoever is beside them.
        people, covered = list(known), silhouettes([one.pixels for one in known], image.size)
        (rest := image.copy()).paste("gray", mask=covered)
        for face, region in self._propose(rest, window):
            if in_view(face, image.size) and covered.getpixel(tuple(face.tolist())):
                continue
            # A proposal is rough, and the first reading tells where to read properly.
            pose = (rough := self.read(image, region)) and self.read(image, rough.region)
            if pose and not any(map(pose.repeats, people)):
                people.append(pose)
        return people[len(known) :]

    def read(self, image: Image.Image, region: Region) -> Pose | None:
        """The person who fills a region, if there is one."""
        side = self._bodies.side
        landmarks, presence, _, heatmaps, _ = self._bodies(region.cut(image, side))
        if not presence[0] >= LIKELY:
            return None
        landmarks = landmarks.reshape(-1, 5)  # x, y, z, and logits of being unhidden and of being in the picture
        points = region.to_image(_refined(landmarks[:, :2] / side, heatmaps))
        confidence = expit(landmarks[:, 3:].min(axis=1)) * in_view(points - 0.5, image.size)
        joints = _to_body(np.column_stack([points - 0.5, confidence]))
        return Pose(joints[:, :2], joints[:, 2], _around(points[HIPS], points[CROWN]))

    def _propose(self, image: Image.Image, window: Region) -> list[tuple[Array, Region]]:
        """Each face's centre with its body's region: the mean of the proposals that agree on that face."""
        offsets, logits = self._faces(2 * window.cut(image, self._faces.side) - 1)
        scores = expit(logits[:, 0])
        offsets = offsets.reshape(len(scores), -1, 2) / self._faces.side  # the face, its size, the hips, the crown
        points, proposals = offsets[:, [0, 2, 3]] + self._anchors[:, None], []
        while scores[best := scores.argmax()] >= LIKELY:
            alike = np.linalg.norm(points[:, 0] - points[best, 0], axis=1) <= np.abs(offsets[best, 1]).max() / 2
            face, hips, crown = window.to_image(np.average(points, 0, scores * (alike & (scores >= LIKELY))))
            proposals.append((face - 0.5, _around(hips, crown)))
            scores[alike] = 0
        return proposals


def _around(hips: Array, crown: Array) -> Region:
    return Region(hips, MARGIN * (crown - hips))


def _refined(points: Array, heatmaps: Array) -> Array:
    """Each of [landmarks, 2] moves to the centre of the heat around it, if there is much."""
    size, steps = len(heatmaps), np.arange(-REACH, REACH + 1)
    cells = np.floor(points * size).astype(int)[:, None] + np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    x, y = np.moveaxis(cells.clip(0, size - 1), -1, 0)
    heat = expit(heatmaps[y, x, np.arange(len(points))[:, None]]) * ((cells >= 0) & (cells < size)).all(axis=-1)
    centres = (heat[..., None] * cells).sum(axis=1) / (heat.sum(axis=1, keepdims=True) + 1e-9) / size
    return np.where(heat.max(axis=1, keepdims=True) >= LIKELY, centres, points)
