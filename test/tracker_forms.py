"""One scene as each tracker would send it, from a camera on a robot that drives and turns."""

from functools import cache, partial

import numpy as np
from rosbags.interfaces import Nodetype
from scipy.spatial.transform import Rotation
from test_skeleton import PUBLISHED

from hpttp_ros import Forecaster
from hpttp_ros.messages.cloud import encode_skeletons, make_cloud
from hpttp_ros.messages.stamps import stamp_fields
from hpttp_ros.recordings.bag_types import message_types, tracker_types
from hpttp_ros.recordings.simulated import simulate_walkers

CLEAN = list(simulate_walkers(2, 2.3, rate=10).frames())
START = CLEAN[0].stamp
MOUNT, OPTICAL = np.array([0.2, 0.0, 1.0]), Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])
STOCK = message_types()


def build(store, name, values):
    """A message from nested dicts, with zeros for whatever they leave out."""

    def fill(kind, detail, value):
        if kind == Nodetype.NAME:
            return build(store, detail, value or {})
        if kind == Nodetype.BASE:
            return value if value is not None else "" if detail[0] == "string" else 0
        element, length = detail
        items = [] if value is None else list(value)
        items += [None] * (length - len(items) if kind == Nodetype.ARRAY else 0)
        items = [fill(*element, item) for item in items]
        return np.array(items, element[1][0]) if element[0] == Nodetype.BASE and element[1][0] != "string" else items

    return store.types[name](**{field: fill(*kind, values.get(field)) for field, kind in store.fielddefs[name][1]})


def header(stamp, frame="camera"):
    return {"stamp": stamp_fields(stamp), "frame_id": frame}


def xyz(point):
    return dict(zip("xyz", map(float, point), strict=True))


def link(stamp, parent, child, shift, turn=None):
    rotation = dict(zip("xyzw", (0, 0, 0, 1) if turn is None else turn.as_quat(), strict=True))
    placement = {"translation": xyz(shift), "rotation": rotation}
    return {"header": header(stamp, parent), "child_frame_id": child, "transform": placement}


def tf(*links, topic="/tf", store=STOCK):
    return topic, store, build(store, "tf2_msgs/msg/TFMessage", {"transforms": links})


def robot_at(stamp):
    time = stamp - START
    return np.array([-7 + 0.5 * time, 0.2 * time, 0]), Rotation.from_euler("z", 0.4 * time - 0.2)


def in_order_of(layout, body, count):
    joints = np.full((count, 3), 9.0)  # far off, so that a wrong pick shows
    joints[PUBLISHED[layout]] = body
    return joints


def sent(store, name, **values):
    return [("/skeletons", store, build(store, name, values))]


def zed(stamp, people, package="zed_msgs", release=0, body_format=2, ids=True, **fields):
    count = (18, 34, 38)[body_format]
    objects = [
        {
            "label": f"Body_{key}",
            "label_id": key if ids else -1,
            "tracking_state": int(ids),
            "skeleton_available": True,
            "body_format": body_format,
            "skeleton_3d": {"keypoints": [{"kp": joint} for joint in in_order_of(f"zed{count}", body, count)]},
        }
        | fields
        for key, body in people.items()
    ]
    frame = header(stamp, fields.get("frame", "camera"))
    return sent(tracker_types(package, release), f"{package}/msg/ObjectsStamped", header=frame, objects=objects)


def azure_kinect(stamp, people, count=32, store=STOCK, **fields):
    markers = [
        {"header": header(stamp), "id": 100 * key + number, "type": 2, "pose": {"position": xyz(joint)}} | fields
        for key, body in people.items()
        for number, joint in enumerate(in_order_of("azure_kinect32", body, 32)[:count])
    ]
    return sent(store, "visualization_msgs/msg/MarkerArray", markers=markers)


def yolo(stamp, people, package="yolo_msgs", ids=True, **fields):
    detections = [{"class_name": "chair", "id": "99"}]
    for key, body in people.items():
        joints = zip(PUBLISHED["coco17"], OPTICAL.apply(body) + MOUNT, strict=True)
        data = [{"id": number + 1, "point": xyz(joint)} for number, joint in joints if np.isfinite(joint).all()]
        keypoints = {"data": data, "frame_id": "base_link"}
        detections.append({"class_name": "person", "id": str(key) * ids, "keypoints3d": keypoints} | fields)
    return sent(tracker_types(package), f"{package}/msg/DetectionArray", header=header(stamp), detections=detections)


def ros4hri(stamp, people, limbs=True):
    names = [
        "head",
        *(f"{side}_{part}" for side in "lr" for part in ["shoulder", "elbow", "wrist", "hip", "knee", "ankle"]),
    ]
    links = []
    for key, body in people.items():
        waist = (body[4] + body[10]) / 2
        links.append(link(stamp, "camera", f"body_id{key}", waist))
        for name, joint in zip(names, body, strict=True) if limbs else ():
            links.append(link(stamp, f"body_id{key}", f"{name}_id{key}", joint - waist))
    ids = [f"id{key}" for key in people]
    ((_, store, message),) = sent(tracker_types("hri_msgs"), "hri_msgs/msg/IdsList", header=header(stamp, ""), ids=ids)
    return [("/humans/bodies/tracked", store, message), tf(*links)]  # the list comes before the frames


def pose_array(stamp, people, store=STOCK):
    bodies = list(people.values())[:: -1 if round(10 * stamp) % 2 else 1]  # in no steady order
    poses = [{"position": xyz(joint)} for body in bodies for joint in body]
    return sent(store, "geometry_msgs/msg/PoseArray", header=header(stamp), poses=poses)


def cloud(stamp, people):
    classes = (STOCK.types[f"sensor_msgs/msg/{name}"] for name in ("PointCloud2", "PointField"))
    stamped = build(STOCK, "std_msgs/msg/Header", header(stamp))
    return [("/skeletons", STOCK, make_cloud(encode_skeletons(people), stamped, *classes))]


FORMS = {
    "cloud": cloud,
    "pose_array": pose_array,
    "azure_kinect": azure_kinect,
    "zed38": zed,
    "zed18 without ids": partial(zed, body_format=0, ids=False),
    "zed34 in zed_interfaces": partial(zed, package="zed_interfaces", body_format=1),
    "zed34 in 34 slots": partial(zed, package="zed_interfaces", release=1, body_format=1),
    "yolo": yolo,
    "yolov8 without ids": partial(yolo, package="yolov8_msgs", ids=False),
    "ros4hri": ros4hri,
}


def mount(store=STOCK):
    return tf(link(0, "base_link", "camera", MOUNT, OPTICAL), topic="/tf_static", store=store)


def drive(form, store=STOCK):
    """For each frame, the (topic, types, message) that go out. Odometry falls between the frames, and comes late."""
    for frame in CLEAN:
        place, turn = robot_at(frame.stamp)
        seen = {key: OPTICAL.inv().apply(turn.inv().apply(body - place) - MOUNT) for key, body in frame.people.items()}
        odometry = [
            tf(link(stamp, "odom", "base_link", *robot_at(stamp)), store=store)
            for stamp in (frame.stamp - 0.02, frame.stamp + 0.03)
        ]
        yield [odometry[0], *form(frame.stamp, seen), odometry[1]]


def forecasts_of(frames):
    """[frames, people, numbers], with people in the order of their lanes."""
    forecaster, rows = Forecaster("body13"), []
    for frame in frames:
        people = sorted(frame.show_to(forecaster).values(), key=lambda one: one.path[0, 1])
        rows.append([np.concatenate([one.positions, one.radius, one.path], axis=None) for one in people])
    return np.array(rows)


@cache
def clean_forecasts():
    return forecasts_of(CLEAN)


def assert_like_the_clean_scene(frames):
    np.testing.assert_allclose([frame.stamp for frame in frames], [one.stamp for one in CLEAN], rtol=0, atol=1e-6)
    for frame in frames:
        place, turn = robot_at(frame.stamp)
        np.testing.assert_allclose(frame.robot, [*place[:2], turn.as_rotvec()[2]], atol=1e-4)
    np.testing.assert_allclose(forecasts_of(frames), clean_forecasts(), rtol=0, atol=1e-3)
