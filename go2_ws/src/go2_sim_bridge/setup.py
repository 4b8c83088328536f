"""For colcon. pip installs from the repository's pyproject.toml."""

from setuptools import find_packages, setup

setup(
    name="go2_sim_bridge",
    version="0.1.0",
    packages=find_packages(include=["go2_sim_bridge*"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/go2_sim_bridge"]),
        ("share/go2_sim_bridge", ["package.xml"]),
    ],
    package_data={"go2_sim_bridge.view": ["*.js", "*.css", "*.html"]},
    entry_points={
        "console_scripts": [
            "sim_bridge_node = go2_sim_bridge.nodes.executables:sim_bridge_node",
            "view_node = go2_sim_bridge.nodes.executables:view_node",
        ]
    },
)
