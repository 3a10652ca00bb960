"""Cone beams in NumPy: the vectors of a geometry, closed-form balls, and where they come out."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from ct_support import MU

# A ball is (x, y, z, radius, attenuation). These are unequal, and off the axis and the mid-plane.
BALL = [(0, 0, 0, 14, MU)]
BALLS = [(12, 6, 4, 9, 0.02), (-13, 10, -5, 7, 0.03), (-3, -16, 2, 6, 0.04)]


def turned(one, other, degrees):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return cosine * one + sine * other, cosine * other - sine * one


@dataclass(frozen=True)
class Cone:
    """By default the field of view is 64 mm wide and 40 high, in voxels of 1 mm."""

    views: int = 90
    rows: int = 40
    columns: int = 64
    pixel: float = 2
    source_axis: float = 200
    source_detector: float = 400
    start: float = 0
    stop: float = 360
    offset: float = 0  # of the axis from the detector's middle, in columns
    row_offset: float = 0
    detector: str = "flat"
    yaw: float = 0
    tilt: float = 0
    lean: float = 0
    slant: float = 0  # of laminography

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def center(self):
        return (self.columns - 1) / 2 + self.offset

    @property
    def voxel(self):
        return self.pixel * self.source_axis / self.source_detector

    def flags(self):
        return {
            "geometry": "cone",
            "detector": self.detector,
            "source_axis": self.source_axis,
            "source_detector": self.source_detector,
            "pixel": self.pixel,
            "angles": f"{self.start}:{self.stop}",
            "center": self.center,
            "center_row": (self.rows - 1) / 2 + self.row_offset,
            "detector_yaw": self.yaw or None,
            "detector_tilt": self.tilt or None,
            "lean": self.lean or None,
            "laminography": self.slant or None,
        }

    def vectors(self):
        """[view][12], of the flat detector."""
        angle = np.radians(np.linspace(self.start, self.stop, self.views, endpoint=False))
        ahead = np.stack([-np.sin(angle), np.cos(angle), 0 * angle], axis=1)
        right = np.cross(ahead, [0, 0, 1])
        down, ahead = turned(0 * ahead + [0, 0, -1], ahead, self.slant)
        right, away = turned(right, ahead, self.yaw)
        down, _ = turned(down, away, self.tilt)
        right, down = (self.pixel * it for it in turned(right, down, self.lean))
        middle = (self.source_detector - self.source_axis) * ahead
        middle = middle - self.offset * right - self.row_offset * down
        return np.hstack([-self.source_axis * ahead, middle, right, down])

    def project(self, balls, vectors=None):
        """Line integrals, [view][row][column]."""
        vectors = self.vectors() if vectors is None else vectors
        source, middle, right, down = vectors.reshape(-1, 4, 1, 1, 3).swapaxes(0, 1)
        across = (np.arange(self.columns) - (self.columns - 1) / 2)[:, None]
        level = middle - source + across * right
        if self.detector == "curved":
            fan = (across - self.offset) * self.pixel / self.source_detector
            central = middle - source + self.offset * right + self.row_offset * down
            sideways = right * self.source_detector / self.pixel
            level = np.cos(fan) * central + np.sin(fan) * sideways - self.row_offset * down
        rays = level + (np.arange(self.rows) - (self.rows - 1) / 2)[:, None, None] * down
        lengths = np.sqrt(np.einsum("...i,...i", rays, rays))
        total = np.zeros(lengths.shape)
        for *center, radius, mu in balls:
            way = (center - source)[:, 0, 0]
            along = np.einsum("vrci,vi->vrc", rays, way) / lengths
            inside = radius**2 - (way**2).sum(axis=1)[:, None, None] + along**2
            total += 2 * mu * np.sqrt(np.maximum(inside, 0))
        return total


CONE = Cone()


def places(shape, voxel, middle=(0, 0, 0)):
    """x, y and z of every voxel."""
    down, back, right = ((np.indices(shape).T - (np.array(shape) - 1) / 2) * voxel).T
    return np.stack([middle[0] + right, middle[1] - back, middle[2] - down])


def distances(where, center):
    return np.linalg.norm(where - np.reshape(center, (3, 1, 1, 1)), axis=0)


def assert_balls(result, balls, tolerance=0.01, voxels=0.1):
    """Each has its value inside, and its centroid within so many voxels."""
    volume, voxel = result.image, result.summary["voxel"]
    where = places(volume.shape, voxel, result.summary["volume-center"])
    for *center, radius, mu in balls:
        away = distances(where, center)
        assert volume[away <= 0.6 * radius].mean() == pytest.approx(mu, rel=tolerance)
        around = away <= radius + 2 * voxel
        centroid = np.average(where[:, around], axis=1, weights=volume[around])
        assert centroid == pytest.approx(center, abs=voxels * voxel)
