"""The keypoint estimator, on drawn figures and with random weights in place of ImageNet's."""

import json
import zipfile
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from safetensors.torch import save_file

from hpttp_ros.cli.main import main
from hpttp_ros.errors import HpttpError
from hpttp_ros.skeleton.anatomy import mirror_order
from hpttp_ros.skeleton.layouts import BODY13, LAYOUTS
from hpttp_ros.vision.adaptation import Adaptation
from hpttp_ros.vision.checkpoint import load_estimator, save_estimator
from hpttp_ros.vision.coco import read_coco
from hpttp_ros.vision.consensus import consensus
from hpttp_ros.vision.crops import Frame, Window
from hpttp_ros.vision.estimator import Estimator, Maps
from hpttp_ros.vision.first_weights import new_estimator
from hpttp_ros.vision.heatmaps import expected_points, gaussians, heatmap_loss, peaks
from hpttp_ros.vision.imagenet import ResNet, Vgg
from hpttp_ros.vision.pictures import LabelledPictures, Picture
from hpttp_ros.vision.scoring import hits, pck
from hpttp_ros.vision.settings import AdaptationSettings, EstimatorTrainingSettings
from hpttp_ros.vision.spec import Spec
from hpttp_ros.vision.study import Study
from hpttp_ros.vision.training import train
from hpttp_ros.vision.views import Views

COCO17, CPU = LAYOUTS["coco17"], torch.device("cpu")
ONE_PAIR = AdaptationSettings(adaptation_loss="task", adaptation_pairs=1)


def spot(x, y, size=(640, 480)):
    columns, rows = np.meshgrid(*map(np.arange, size))
    return (255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 72))[..., None].repeat(3, 2).astype(np.uint8)


def centre_of(grey):
    weights = np.maximum(grey - (grey.max() + np.median(grey)) / 2, 0)
    return np.average(np.indices(grey.shape)[::-1].reshape(2, -1), 1, weights.ravel())


def changed(estimator, trained):
    before = trained.state_dict()
    return {name for name, value in estimator.state_dict().items() if not torch.equal(value, before[name])}


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    """Ordinary COCO: whole pictures in a folder, 17 joints. Two people of two frames each."""
    folder, rng = tmp_path_factory.mktemp("coco"), np.random.default_rng(0)
    images, annotations, pose = [], [], rng.uniform(0, 100, (17, 2))
    for number in range(4):
        points, picture = pose + rng.uniform(40, 60, 2), Image.new("RGB", (240, 200), "grey")
        for joint, (x, y) in enumerate(points):
            ImageDraw.Draw(picture).ellipse((x - 4, y - 4, x + 4, y + 4), f"hsv({21 * joint},100%,100%)")
        picture.save(folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "sequence": "ab"[number % 2], "frame": -number})
        keypoints = np.column_stack([points, [2] * 16 + [0]]).ravel().tolist()
        label = {"id": number, "image_id": number, "category_id": 1, "keypoints": keypoints, "bbox": [40, 40, 120, 120]}
        annotations.append(label)
    annotations += [label | {"iscrowd": 1}, label | {"keypoints": [0] * 51}]
    content = {"images": images, "annotations": annotations, "categories": [{"id": 1, "keypoints": COCO17}]}
    (path := folder / "figures.json").write_text(json.dumps(content))
    return path


@pytest.fixture(scope="module")
def figures(coco):
    return read_coco(coco, "train")


@pytest.fixture(scope="module")
def imagenet(tmp_path_factory):
    """A folder of weights that serves as both networks."""
    torch.manual_seed(0)
    weights = ResNet((2, 2, 2, 1), False).state_dict() | Vgg(3).state_dict()
    save_file(weights, (folder := tmp_path_factory.mktemp("imagenet")) / "model.safetensors")
    return str(folder)


@pytest.fixture(scope="module")
def settings(imagenet):
    return EstimatorTrainingSettings(steps=1, batch_size=2, resnet_weights=imagenet, vgg_weights=imagenet)


@pytest.fixture(scope="module")
def baseline(figures, settings):
    settings = replace(settings, variant="baseline", steps=30, learning_rate=5e-3)
    estimator = new_estimator(BODY13, settings)
    losses = [step["supervised"] for step in train(estimator, [figures], settings)]
    assert np.mean(losses[-5:]) < 0.95 * np.mean(losses[:5])
    return estimator


@pytest.fixture(scope="module")
def transformer(baseline, settings):
    return new_estimator(BODY13, settings, baseline)


@pytest.mark.parametrize("box", [(280, 180, 50, 40), (100, 20, 300, 420), (-200, -100, 900, 500)])
def test_a_crop_and_its_points_agree(box):
    window = Window.around(box)
    found = centre_of(window.cut(spot(301.0, 203.0))[..., 0].astype(float))
    assert found == pytest.approx(window.to_crop(np.array([301, 203])), abs=0.2)
    assert window.to_picture(window.to_crop(np.array([301, 203]))) == pytest.approx([301, 203])


def test_a_crop_is_black_beyond_the_picture():
    white = np.full((48, 64, 3), 255, np.uint8)
    crop = Window(-32, 0, 64).cut(white)
    assert (crop[:90, :62].max(), crop[:90, 66:].min(), crop[98:].max()) == (0, 255, 0)
    assert not Window(-500, 900, 64).cut(white).any()


def test_labels_and_sources_follow_a_view():
    picture, place, wrist = spot(300.0, 200.0), np.array([300.0, 200.0]), BODY13.index("left_wrist")
    target, source = (Frame(w.cut(picture), w) for w in (Window(190, 120, 200), Window(170, 80, 260)))
    labels = np.full((8, 13, 2), np.nan)
    labels[:, wrist] = target.window.to_crop(place)
    views = Views.drawn(8, np.random.default_rng(0))
    views.zoom(0, Window(30, 10, 80))
    moved = views.of_joints(labels, mirror_order(BODY13))
    assert 0 < views.mirrored.sum() < 8
    for seen in (views.of_targets([target] * 8, CPU), views.of_sources([source] * 8, [target] * 8, CPU)):
        for view, points, mirrored in zip(seen, moved, views.mirrored, strict=True):
            label = points[BODY13.index("right_wrist") if mirrored else wrist]
            assert centre_of(view[0].numpy()) == pytest.approx(label, abs=0.5)


def test_heatmaps_give_their_points_back():
    points = torch.tensor([[[20.3, 101.7], [64.0, 9.2]]])
    assert torch.allclose(peaks(gaussians(points))[0], points, atol=0.15)
    assert torch.allclose(expected_points(gaussians(points), 3.0), points, atol=0.15)


def test_a_joint_without_a_label_is_free_but_one_out_of_view_is_not():
    maps = gaussians(torch.tensor([[[60.0, 60.0]]]))
    assert heatmap_loss(maps, torch.tensor([[[np.nan, np.nan]]])) == 0
    assert heatmap_loss(maps, torch.tensor([[[60.0, 300.0]]])) == pytest.approx(0.5 * np.pi * 2**2 / 32**2, rel=1e-3)


def test_pck_counts_a_miss_as_wrong_and_leaves_out_what_has_no_label():
    labels = np.full((13, 2), np.nan)
    torso = [BODY13.index(name) for name in ("left_shoulder", "right_shoulder", "left_hip", "right_hip")]
    labels[torso], labels[0] = [(70, 30), (50, 30), (70, 80), (50, 80)], (60, -40)
    points = labels.copy()
    points[torso, 0] += (9.9, 10.1, np.nan, 0)
    for reference, expected in ((np.nan, 50), (20.0, 25)):
        labelled = LabelledPictures("", BODY13, [Picture(None, labels, "", reference)])
        assert pck(hits(points[None], labelled)) == expected


def test_coco_is_cropped_renamed_and_put_in_order(coco, figures):
    assert {person: len(video) for person, video in figures.by_person().items()} == {"a": 2, "b": 2}
    first, label = figures.pictures[0], json.loads(coco.read_text())["annotations"][3]
    assert first.frame.window.to_picture(first.keypoints[0]) == pytest.approx(label["keypoints"][:2])
    assert np.isnan(first.keypoints).any(1).tolist() == [name == "right_ankle" for name in BODY13]
    x, y = first.keypoints[BODY13.index("left_ankle")].round().astype(int)
    assert tuple(first.frame.crop[y, x]) == (255, 0, 191)


def test_ready_crops_come_from_a_zip_file_by_split(coco, tmp_path):
    content = json.loads(coco.read_text())
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive, archive.open("a.png", "w") as file:
        Image.new("RGB", (128, 128), "red").save(file, "png")
    for image in content["images"]:
        image |= {"file_name": "a.png", "crop": [5, 6, 300], "split": "train" if image["id"] else "test"}
    (tmp_path / "set.json").write_text(json.dumps(content))
    (only,) = read_coco(tmp_path / "set.json", "test").pictures
    assert only.frame.window == (5, 6, 300)
    assert only.keypoints[0].tolist() == content["annotations"][0]["keypoints"][:2]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"images"', '"pictures"', "not a COCO keypoints file"),
        ('"bbox": [40', '"bbox": [NaN', "not a COCO keypoints file"),
        ("}]}", "", "not a COCO keypoints file"),
        ("0.png", "absent.png", "cannot read the picture 'absent.png'.*give --images$"),
        ("0.png", "../0.png", "lies outside.*from there down$"),
        ('"frame"', '"split": "test", "frame"', "has no picture whose split is train.*its splits$"),
        ('"category_id": 1', '"category_id": 2', "labels no joint in a train picture.*left_shoulder$"),
    ],
)
def test_bad_coco_is_refused(coco, tmp_path, old, new, words):
    (tmp_path / "bad.json").write_text(coco.read_text().replace(old, new))
    with pytest.raises(HpttpError, match=words):
        read_coco(tmp_path / "bad.json", "train", coco.parent)


def test_a_coco_file_in_a_mistyped_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/set\.json"):
        read_coco(tmp_path / "absent/set.json", "train")


def test_the_transformer_takes_over_a_baselines_joints(baseline, transformer, figures):
    pictures = baseline.seen(figures.pictures[0].frame.crop[None])
    maps = transformer(pictures)
    assert torch.allclose(maps.affinity.sum(-1), torch.ones(1, 13))
    assert torch.allclose(maps.joints, baseline(pictures).joints, atol=0.02 * float(maps.joints.max()))


@pytest.mark.parametrize(
    ("chosen", "parts"),
    [
        ({"variant": "rotation"}, {"encoder", "joint_head", "rotation_head"}),
        ({"variant": "keypoints"}, {"encoder", "joint_head", "keypoint_head", "reconstruction"}),
        ({"variant": "transformer"}, {"encoder", "affinity", "keypoint_head", "reconstruction"}),
        ({"renderer_only": True}, {"reconstruction"}),
    ],
)
def test_each_variant_trains_its_parts(baseline, figures, settings, chosen, parts):
    settings = replace(settings, **chosen)
    before = deepcopy(estimator := new_estimator(BODY13, settings, baseline))
    list(train(estimator, [figures], settings))
    names = changed(estimator, before)
    assert {name.split(".")[0] for name in names} == parts
    assert not [name for name in names if "vgg" in name or "layer1" in name]


def test_the_published_sizes_are_the_papers():
    with torch.device("meta"):
        estimator = Estimator(Spec(BODY13, size="published"))
        pictures = torch.zeros(2, 3, 128, 128)
        assert estimator.encoder(pictures).shape == (2, 256, 32, 32)
        assert estimator.reconstruction.appearance_encoder(pictures).shape == (2, 256, 16, 16)
        drawing = estimator.reconstruction.draw(torch.zeros(2, 30, 32, 32), pictures)
        assert [level.shape[1] for level in estimator.reconstruction.vgg(drawing)] == [3, 64, 128, 256, 512, 512]
    assert sum(weight.numel() for weight in estimator.encoder.resnet.parameters()) == 23_508_032  # ResNet-50's


def test_the_consensus_undoes_each_view():
    class Bright(torch.nn.Module):
        """Puts the left wrist on a spot in the right half of a picture, and the right wrist on one in the left."""

        joint_names, device = ("left_wrist", "right_wrist"), CPU

        def forward(self, pictures):
            heat, right = torch.nn.functional.avg_pool2d(pictures[:, :1].relu(), 4), torch.arange(32) >= 16
            return Maps(torch.cat([heat * right, heat * ~right], 1), None, None)

    points, heights = consensus(Bright(), Frame(spot(101.0, 30.0, (128, 128)), Window(0, 0, 128)), "float32")
    assert points[0] == pytest.approx([101, 30], abs=0.5)
    assert heights[0] > 1 and heights[1] == 0


@pytest.mark.parametrize("loss", ["consensus", "task"])
def test_personalization_moves_only_convolutions_of_its_own_copy(transformer, figures, loss, monkeypatch):
    monkeypatch.setattr("hpttp_ros.vision.adaptation.SURE", 0.0)  # so brief a training is sure of nothing
    before, frames = deepcopy(transformer), [picture.frame for picture in figures.pictures]
    adaptation = Adaptation(transformer, replace(ONE_PAIR, adaptation_rate=1e-6, adaptation_loss=loss))
    assert adaptation.step(frames[0], frames) and adaptation.step_offline(frames)
    layers = {name.rpartition(".")[0] for name in changed(adaptation.estimator, transformer)}
    kinds = {type(transformer.get_submodule(layer)).__name__ for layer in layers - {"reconstruction"}}
    assert kinds == {"Conv2d", "ConvTranspose2d"}
    assert {"encoder.resnet.layer4.0.conv1", "keypoint_head"} <= layers
    assert ("reconstruction.renderer.0.0" in layers) == (loss == "task")
    assert not changed(transformer, before)


@pytest.mark.parametrize("rate", [1.0, np.nan])
def test_a_diverging_step_is_undone(transformer, figures, rate):
    adaptation, frame = Adaptation(transformer, replace(ONE_PAIR, adaptation_rate=1e-6)), figures.pictures[0].frame
    assert adaptation.step(frame, [])
    learnt = deepcopy(adaptation.estimator)
    adaptation._optimizer.param_groups[0]["lr"] = rate
    assert not adaptation.step(frame, [])
    assert not changed(adaptation.estimator, learnt)
    assert not any(adaptation.step(frame, []) for _ in range(2))
    assert not changed(adaptation.estimator, transformer)
    adaptation._optimizer.param_groups[0]["lr"] = 1e-6
    assert adaptation.step(frame, [])


def test_online_learns_from_no_later_frame_and_no_other_person(transformer, figures, monkeypatch):
    steps = []
    monkeypatch.setattr(Adaptation, "step", lambda self, target, sources: steps.append((self, target, sources)))
    Study(transformer, ONE_PAIR, ["online"]).of(figures)
    assert [len(sources) for _, _, sources in steps] == [1, 2, 1, 2]
    assert all(sources[-1] is target for _, target, sources in steps)
    assert steps[0][0] is steps[1][0] is not steps[2][0]


def test_a_checkpoint_keeps_the_joints_and_a_damaged_one_is_refused(transformer, figures, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # no shell expands the ~ of estimator:=~/...
    save_estimator(transformer, path := tmp_path / "estimator.safetensors")
    crops = figures.pictures[0].frame.crop[None]
    assert load_estimator(f"~/{path.name}").locate(crops)[1] == pytest.approx(transformer.locate(crops)[1], abs=0.01)
    assert transformer.locate(crops[:0])[0].shape == (0, 13, 2)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(HpttpError, match="make one with hpttp train-estimator"):
        load_estimator(path)


def test_the_commands_train_and_score(coco, imagenet, tmp_path, capsys):
    model, scores, picture = (str(tmp_path / name) for name in ("e.safetensors", "scores.json", "affinity.png"))
    training = ["train-estimator", str(coco), "--output", model, "--steps=1", "--batch-size=2", "--held-out=0.5"]
    assert main([*training, "--resnet-weights", str(tmp_path)]) == 1
    assert "holds no weights for this ResNet" in capsys.readouterr().err
    assert main([*training, "--resnet-weights", imagenet, "--vgg-weights", imagenet]) == 0
    assert main(training) == 1
    assert "exists already" in capsys.readouterr().err

    scoring = ["evaluate-estimator", str(coco), "--checkpoint", model, "--held-out", "--adaptation-pairs=1"]
    assert main([*scoring, "--json", str(coco)]) == 1
    assert "would replace the labels" in capsys.readouterr().err
    assert main([*scoring, "--steps-per-frame", "1", "2", "--json", scores, "--picture", picture]) == 0
    summary = json.loads((tmp_path / "scores.json").read_text())["sets"]["figures"]
    assert (summary["pictures"], summary["steps"]) == (2, 12)
    assert {"without", "online", "ahead", "offline x2", "teacher"} <= summary["runs"].keys()
    assert list(summary["runs"]["online"]["by_person"]) == load_estimator(model).held_out["figures"]
    assert summary["runs"]["online"]["gain_margin"] is None
    assert "PCK by person" in capsys.readouterr().out
    assert Image.open(picture).width > 500
