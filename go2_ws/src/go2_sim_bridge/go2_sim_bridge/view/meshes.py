"""Unitree's visual meshes, where the package example-robot-data is installed."""

from __future__ import annotations

import importlib.util
import logging
from pathlib import Path
from typing import Iterator

import mujoco
import numpy as np
import trimesh

from go2_policy.robot.meshes import VISUALS, mesh_folder
from go2_policy.robot.rotations import quat_from_rpy

HIDDEN_GROUP = 3


def _folder() -> Path | None:
    folder = mesh_folder()
    if folder is None or importlib.util.find_spec("collada"):
        return folder
    logging.getLogger(__name__).warning("cannot read example-robot-data: run `pip install '.[meshes]'`")
    return None


def _parts(path: Path) -> Iterator[tuple[trimesh.Trimesh, np.ndarray]]:
    """One mesh for each material, with its colour."""
    scene = trimesh.load_scene(path)
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        mesh = scene.geometry[name]
        linear = mesh.visual.material.main_color[:3] / 255
        # Corners stay apart where their normals differ, which keeps edges sharp.
        keys = np.hstack([mesh.vertices.round(5), mesh.vertex_normals.round(1)])
        _, kept, merged = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        part = trimesh.Trimesh(mesh.vertices[kept], merged.ravel()[mesh.faces], process=False)
        yield part.apply_transform(transform), np.append(0.12 + 0.88 * linear, 1.0)


def dress(spec: mujoco.MjSpec, prefixes: list[str]) -> None:
    """Put the meshes on these robots in place of their plain shapes, if there are meshes."""
    folder = _folder()
    if folder is None:
        return
    parts = {file: list(_parts(folder / f"{file}.dae")) for file in {row[1] for row in VISUALS}}
    for file, meshes in parts.items():
        for number, (mesh, _) in enumerate(meshes):
            spec.add_mesh(
                name=f"{file}{number}",
                uservert=mesh.vertices.ravel(),
                userface=mesh.faces.ravel(),
                inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
            )
    for prefix in prefixes:
        for name in {row[0] for row in VISUALS}:
            for geom in spec.body(prefix + name).geoms:
                geom.group = HIDDEN_GROUP
        for name, file, z_m, rpy_rad in VISUALS:
            for number, (_, rgba) in enumerate(parts[file]):
                spec.body(prefix + name).add_geom(
                    type=mujoco.mjtGeom.mjGEOM_MESH, meshname=f"{file}{number}", rgba=rgba, pos=(0, 0, z_m),
                    quat=quat_from_rpy(np.array(rpy_rad)), contype=0, conaffinity=0, mass=0,
                )  # fmt: skip
