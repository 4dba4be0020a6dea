"""Reads a COCO keypoints file and its pictures."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from PIL import Image

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.skeleton.layouts import BODY13
from hpttp_ros.vision.crops import CROP_SIZE, Frame, Window
from hpttp_ros.vision.pictures import LabelledPictures, Picture

MOST_PICTURES = 200_000  # 10 GB of crops


def read_coco(path: Path, split: str, images: Path | None = None) -> LabelledPictures:
    """The pictures of that split, and those that name none, with the joints of body13.

    They lie in the folder or zip file `images`; by default, for NAME.json, in NAME.zip, in NAME/ or beside it.
    """
    images = images or next(filter(Path.exists, (path.with_suffix(".zip"), path.with_suffix(""))), path.parent)
    try:
        coco = json.loads(path.read_bytes())
        listed = {image["id"]: image for image in coco["images"] if image.get("split", split) == split}
        orders = {kind["id"]: _joint_order(kind["keypoints"]) for kind in coco["categories"] if "keypoints" in kind}
        labels = [
            (listed[label["image_id"]], label, points)
            for label in coco["annotations"]
            if label["image_id"] in listed and label["category_id"] in orders and not label.get("iscrowd")
            if np.isfinite(points := _points(label["keypoints"])[orders[label["category_id"]]]).any()
        ]
        if not listed:
            raise HpttpError(f"{path} has no picture whose split is {split}: give another file, or change its splits")
        if not labels:
            raise HpttpError(f"{path} labels no joint in a {split} picture: joints need names such as left_shoulder")
        if len(labels) > MOST_PICTURES:
            raise HpttpError(
                f"{path} labels {len(labels)} people, over the limit of {MOST_PICTURES}: give a part of it"
            )
        labels.sort(key=lambda entry: (entry[0].get("frame", 0), str(entry[0]["file_name"])))
        with _opened(images) as read:
            return LabelledPictures(path.stem, BODY13, [_picture(read, *entry) for entry in labels])
    except HpttpError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise HpttpError(
            f"{path} is not a COCO keypoints file ({type(error).__name__}: {error}): it needs images, categories "
            "with keypoints, and annotations with keypoints and a bbox"
        ) from error


def _joint_order(names: list[str]) -> list[int]:
    """Where each joint of body13 is among `names`, or -1."""
    places = {name: index for index, name in enumerate(names)}
    return [places.get(name, places.get("nose", -1) if name == "head" else -1) for name in BODY13]


def _points(keypoints: list[float]) -> Array:
    """NaN for a joint without a label, and in an added last row for one that the file lacks."""
    rows = np.array([*keypoints, 0, 0, 0], float).reshape(-1, 3)
    return np.where((rows[:, 2:] > 0) & np.isfinite(rows).all(1, keepdims=True), rows[:, :2], np.nan)


def _picture(read: Callable[[str], Array], image: dict[str, Any], label: dict[str, Any], points: Array) -> Picture:
    pixels, reference = read(image["file_name"]), float(label.get("pck_ref", "nan"))
    person = f"{image['file_name']}#{label['id']}"
    if "sequence" in image:
        person = f"{image['sequence']}#{label['track_id']}" if "track_id" in label else str(image["sequence"])
    if "crop" in image and pixels.shape[:2] == (CROP_SIZE, CROP_SIZE):
        window = Window(*map(float, image["crop"]))
        if not (np.isfinite(window).all() and window.side > 0):
            raise ValueError(f"{window} is no crop")
        return Picture(Frame(pixels, window), points, person, reference)
    window = Window.around(label["bbox"])
    return Picture(
        Frame(window.cut(pixels), window), window.to_crop(points), person, reference * CROP_SIZE / window.side
    )


@contextmanager
def _opened(images: Path) -> Iterator[Callable[[str], Array]]:
    @lru_cache(1)  # the people of one picture come in turn
    def read(name: str) -> Array:
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise HpttpError(f"the picture {name!r} lies outside {images}: give each file_name from there down")
        try:
            data = archive.read(name) if archive else (images / name).read_bytes()
            return np.array(Image.open(BytesIO(data)).convert("RGB"))
        except (OSError, KeyError, BadZipFile, Image.DecompressionBombError) as error:
            raise HpttpError(f"cannot read the picture {name!r} in {images}: mend it, or give --images") from error

    try:
        archive = None if images.is_dir() else ZipFile(images)
    except BadZipFile as error:
        raise HpttpError(f"{images} is damaged, or no zip file: give a folder or a zip file of pictures") from error
    try:
        yield read
    finally:
        if archive:
            archive.close()
