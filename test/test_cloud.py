from array import array

import numpy as np
import pytest
from harness import header, skeletons
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import PointCloud2, PointField

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.cloud import decode_skeletons, encode_skeletons, has_skeleton_fields, make_cloud
from hpttp_ros.messages.stamps import stamp_fields

NAN = [np.nan] * 3
PEOPLE = {7: np.array([[1, 2, 3], NAN, [4, 5, 6.5]]), 2**32 - 1: np.array([NAN, [-1, 0, 1], NAN])}
CLOUD = "sensor_msgs/msg/PointCloud2"


def decoded(cloud, joint_count):
    return dict(zip(*decode_skeletons(cloud, joint_count), strict=True))


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for key, body in expected.items():
        np.testing.assert_array_equal(found[key], body)
        assert found[key].dtype == np.float64


def float_cloud(rows, names="x y z person joint"):
    points = np.array(rows, [(name, "<f4") for name in names.split()])
    return make_cloud(points, header(1), PointCloud2, PointField)


@pytest.mark.parametrize("people", [PEOPLE, {}])
def test_rclpy_and_rosbags_read_each_others_clouds(people):
    store = get_typestore(Stores.ROS2_HUMBLE)
    from_rclpy = store.deserialize_cdr(serialize_message(skeletons(1, people)), CLOUD)
    written = make_cloud(
        encode_skeletons(people), from_rclpy.header, store.types[CLOUD], store.types["sensor_msgs/msg/PointField"]
    )
    from_rosbags = deserialize_message(bytes(store.serialize_cdr(written, CLOUD)), PointCloud2)
    for cloud in (from_rclpy, from_rosbags):
        assert has_skeleton_fields(cloud)
        assert_same(decoded(cloud, 3), people)


def test_our_form_is_the_documented_one_without_unseen_joints():
    cloud = skeletons(1, PEOPLE)
    assert [(field.name, field.datatype) for field in cloud.fields] == [
        *((axis, PointField.FLOAT32) for axis in "xyz"),
        ("person", PointField.UINT32),
        ("joint", PointField.UINT8),
    ]
    assert (cloud.width, cloud.is_dense) == (3, True)


def test_offsets_padding_byte_order_and_other_types_are_honoured():
    names, offsets = ["joint", "z", "person", "x", "y"], [1, 4, 14, 16, 24]
    kinds = [PointField.INT16, PointField.FLOAT64, PointField.INT8, PointField.FLOAT64, PointField.FLOAT32]
    point = np.dtype(
        {"names": names, "formats": [">i2", ">f8", "i1", ">f8", ">f4"], "offsets": offsets, "itemsize": 31}
    )
    rows = np.array([[(2, 3, -1, 1, 2)], [(0, 6, -1, 4, 5)]], point)
    cloud = PointCloud2(
        height=2,
        width=1,
        fields=[
            PointField(name=n, offset=o, datatype=k, count=1) for n, o, k in zip(names, offsets, kinds, strict=True)
        ],
        is_bigendian=True,
        point_step=31,
        row_step=36,
        data=array("B", b"".join(row.tobytes() + b"\xff" * 5 for row in rows)),
    )
    assert_same(decoded(cloud, 3), {-1: [[4, 5, 6], NAN, [1, 2, 3]]})


def test_a_cloud_of_floats_only_is_read():
    assert_same(decoded(float_cloud([(1, 2, 3, 9, 1)]), 2), {9: [NAN, [1, 2, 3]]})


def test_an_empty_cloud_needs_no_fields():
    assert decoded(PointCloud2(), 13) == {}
    assert not has_skeleton_fields(PointCloud2())


def damaged(**changes):
    cloud = skeletons(1, PEOPLE)
    for name, value in changes.items():
        setattr(cloud, name, value)
    return cloud


@pytest.mark.parametrize(
    ("cloud", "words"),
    [
        (float_cloud([(1, 2, 3)], "x y z"), "no field person, joint"),
        (float_cloud([(1, 2, 3, 1, 3)]), "joint 3, but the layout's 3 joints.*set layout"),
        (float_cloud([(1, 2, 3, 1, -1)]), "joint -1"),
        (float_cloud([(1, 2, 3, np.nan, 1)]), "person holds a fraction or NaN"),
        (float_cloud([(1, 2, 3, 1, 0.5)]), "joint holds a fraction"),
        (float_cloud([(1, 2, 3, person, 0) for person in range(1001)]), "1001 people, over the limit of 1000"),
        (damaged(width=4), "holds 60 bytes, but its 4 points need 80"),
        (damaged(width=2**32 - 1, height=2**32 - 1), "holds 60 bytes"),
        (damaged(point_step=8), "overrun its point_step of 8"),
    ],
)
def test_a_bad_cloud_is_explained(cloud, words):
    with pytest.raises(HpttpError, match=words):
        decode_skeletons(cloud, 3)


@pytest.mark.parametrize("key", ["ada", -1, 2**32])
def test_an_id_that_a_cloud_cannot_hold_is_refused(key):
    with pytest.raises(HpttpError, match="does not fit a cloud"):
        encode_skeletons({key: np.ones((3, 3))})


@pytest.mark.parametrize(
    ("seconds", "sec", "nanosec"),
    [(1.8e9 + 0.25, 1_800_000_000, 250_000_000), (2 - 1e-12, 2, 0), (-0.25, -1, 750_000_000)],
)
def test_nanoseconds_stay_within_a_second(seconds, sec, nanosec):
    assert stamp_fields(seconds) == {"sec": sec, "nanosec": nanosec}
