"""Serves both colcon and pip. What they have in common is stated once, in package.xml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse("package.xml")

setup(
    name="hpttp_ros",
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    maintainer=manifest.findtext("maintainer"),
    maintainer_email=manifest.find("maintainer").get("email"),
    license=manifest.findtext("license"),
    packages=find_packages(include=["hpttp_ros*"]),
    package_data={"hpttp_ros": ["py.typed", "models/weights/*", "training/*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/hpttp_ros"]),
        ("share/hpttp_ros", ["package.xml"]),
        *((f"share/hpttp_ros/{folder}", sorted(map(str, Path(folder).glob("*.*")))) for folder in ("launch", "config")),
    ],
    python_requires=">=3.10",
    # No versions for torch and NumPy: a robot's own builds must satisfy them.
    install_requires=[
        *("matplotlib", "numpy", "pillow>=9.0", "pyyaml", "rosbags>=0.11.9", "safetensors", "scipy", "torch", "tqdm")
    ],
    # The tests build a wheel with setuptools, and colcon refuses version 80 and later.
    extras_require={
        "dev": [
            *("huggingface_hub", "mypy~=2.5.0", "pytest", "pytest-xdist", "ruff~=0.17.8"),
            *("setuptools>=70.1,<80", "types-PyYAML"),
        ],
        # Fetches ImageNet weights to train the estimator from. The person detector cannot be an extra, as pip would
        # replace NumPy for it: see docs/camera.md.
        "estimator": ["huggingface_hub"],
    },
    entry_points={
        "console_scripts": [
            "forecaster_node = hpttp_ros.nodes.forecaster:main",
            "trainer_node = hpttp_ros.nodes.trainer:main",
            "estimator_node = hpttp_ros.nodes.estimator:main",
            "hpttp = hpttp_ros.cli.main:main",
        ]
    },
)
