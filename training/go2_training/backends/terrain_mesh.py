"""A terrain as one triangle mesh."""

from __future__ import annotations

import itertools

import numpy as np

from go2_training.env.terrain import Terrain

# Which of a box's two x, y and z each corner takes; then its faces, anticlockwise from outside.
_BOX_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_BOX_FACES = np.array([[1, 5, 7, 3], [0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4]])


def triangle_mesh(terrain: Terrain) -> tuple[np.ndarray, np.ndarray]:
    """Vertices, (n, 3) float32, and triangles that face outwards, (m, 3) uint32."""
    xy_m = terrain.corner_m + terrain.cell_m * np.indices(terrain.heights_m.shape)
    field_m = np.stack([*xy_m, terrain.heights_m], -1).reshape(-1, 3)
    node = np.arange(len(field_m)).reshape(terrain.heights_m.shape)
    cells = np.stack([node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:]], -1).reshape(-1, 4)
    boxes_m = terrain.boxes_m[:, _BOX_CORNERS, [0, 1, 2]].reshape(-1, 3)
    faces = len(field_m) + np.arange(0, len(boxes_m), 8)[:, None, None] + _BOX_FACES
    triangles = np.concatenate([cells, faces.reshape(-1, 4)])[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return np.concatenate([field_m, boxes_m]).astype(np.float32), np.ascontiguousarray(triangles, np.uint32)
