import os
from pathlib import Path

import pytest

from hpttp_ros.nodes.isolation import isolate

# Set before torch or any message is imported, and inherited by every process that a test starts.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
os.environ.setdefault("OMP_NUM_THREADS", "1")
isolate()


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of real recordings beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the recordings in ../shared, which are not part of the repository")
    return folder


@pytest.fixture
def ros(tmp_path):
    """A `Harness` in a ROS domain of its own."""
    from harness import open_harness

    isolate()
    with open_harness(tmp_path) as harness:
        yield harness
