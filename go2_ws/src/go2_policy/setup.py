"""For colcon. pip installs from the repository's pyproject.toml."""

import os

from setuptools import find_packages, setup

# share/ holds links to the repository's config/, launch/ and models/: colcon takes no path outside a package.
SHARED = [
    (folder.replace("share", "share/go2_policy", 1), [f"{folder}/{name}" for name in names])
    for folder, _, names in os.walk("share", followlinks=True)
    if folder != "share" and "__pycache__" not in folder
]

setup(
    name="go2_policy",
    version="0.1.0",
    packages=find_packages(include=["go2_policy*"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/go2_policy"]),
        ("share/go2_policy", ["package.xml"]),
        *SHARED,
    ],
    entry_points={
        "console_scripts": [
            "go2 = go2_policy.cli.main:main",
            "guard = go2_policy.nodes.executables:guard",
            "lidar_node = go2_policy.nodes.executables:lidar_node",
            "policy_node = go2_policy.nodes.executables:policy_node",
            "team_node = go2_policy.nodes.executables:team_node",
        ]
    },
)
