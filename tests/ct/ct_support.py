"""The geometry conventions in NumPy: closed-form projections of discs, and a float64 FBP."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

MU = 0.02
# A disc is (x, y, radius, attenuation). These are unequal and off the axis, so mirroring shows.
DISC = [(0, 0, 24, MU)]
THREE = [(12, 6, 9, 0.02), (-13, 10, 6, 0.03), (-3, -16, 4.5, 0.04)]


@dataclass(frozen=True)
class Scan:
    """By default the field of view is about 64 mm wide, in voxels of 0.5 mm."""

    beam: str = "parallel"  # or "flat" or "curved", for a fan
    columns: int = 128
    pixel: float = 0.5
    source_axis: float = 100
    source_detector: float = 200
    views: int = 180
    start: float = 0
    stop: float = 180
    listed: np.ndarray | None = None  # degrees, in place of the range
    offset: float = 0  # of the axis from the detector's middle, in columns

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def center(self):
        return (self.columns - 1) / 2 + self.offset

    @property
    def voxel(self):
        return self.pixel * (
            1 if self.beam == "parallel" else self.source_axis / self.source_detector
        )

    @property
    def degrees(self):
        if self.listed is not None:
            return self.listed
        return np.linspace(self.start, self.stop, self.views, endpoint=False)

    @property
    def fan_angles(self):
        ratio = (np.arange(self.columns) - self.center) * self.pixel / self.source_detector
        return {"parallel": 0 * ratio, "flat": np.arctan(ratio), "curved": ratio}[self.beam]

    def flags(self):
        angles = f"{self.start}:{self.stop}" if self.listed is None else self.listed
        flags = {"pixel": self.pixel, "angles": angles, "center": self.center}
        if self.beam == "parallel":
            return flags
        return flags | {
            "geometry": "fan",
            "detector": self.beam,
            "source_axis": self.source_axis,
            "source_detector": self.source_detector,
        }

    def project(self, discs):
        """Line integrals, [view][column]."""
        angle, fan = np.radians(self.degrees)[:, None], self.fan_angles
        total = np.zeros((len(angle), self.columns))
        for x, y, radius, mu in discs:
            across = x * np.cos(angle) + y * np.sin(angle)
            along = self.source_axis - x * np.sin(angle) + y * np.cos(angle)
            if self.beam == "parallel":
                miss = across - (np.arange(self.columns) - self.center) * self.pixel
            else:
                miss = across * np.cos(fan) - along * np.sin(fan)
            total += 2 * mu * np.sqrt(np.maximum(radius**2 - miss**2, 0))
        return total

    def rows(self, count):
        """[view][row][column], with each row's discs in another place."""
        turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
        moving = [(14 * np.cos(turn), 14 * np.sin(turn), 5, MU) for turn in turns]
        return np.stack([self.project([*DISC, disc]) for disc in moving], axis=1)


PARALLEL = Scan()
FLAT = Scan("flat", pixel=1, views=360, stop=360)
CURVED = FLAT.but(beam="curved")
every_geometry = pytest.mark.parametrize("scan", [PARALLEL, FLAT, CURVED], ids=lambda it: it.beam)
every_fan = pytest.mark.parametrize("scan", [FLAT, CURVED], ids=lambda it: it.beam)


def coordinates(size, voxel):
    steps = (np.arange(size) - (size - 1) / 2) * voxel
    return np.meshgrid(steps, -steps)


def within(image, voxel, radius, x=0, y=0):
    xs, ys = coordinates(image.shape[-1], voxel)
    return np.hypot(xs - x, ys - y) <= radius


def centroid(image, voxel, mask):
    return [np.average(it[mask], weights=image[mask]) for it in coordinates(len(image), voxel)]


def relative(image, reference):
    reference = np.asarray(reference, float)
    assert image.shape == reference.shape
    return np.linalg.norm(image - reference) / np.linalg.norm(reference)


def correlation(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


def assert_discs(image, voxel, discs, tolerance=0.005):
    """Each has its value inside, and its centroid within a tenth of a voxel."""
    for x, y, radius, mu in discs:
        inside = within(image, voxel, 0.7 * radius, x, y)
        assert image[inside].mean() == pytest.approx(mu, rel=tolerance)
        around = within(image, voxel, radius + 3 * voxel, x, y)
        assert centroid(image, voxel, around) == pytest.approx([x, y], abs=0.1 * voxel)


def counts_of(integrals, photons, seed=None):
    mean = photons * np.exp(-integrals)
    return mean if seed is None else np.random.default_rng(seed).poisson(mean).astype(np.uint16)


def plain_fbp(sinogram, scan, window=np.ones_like):
    """Kak and Slaney's, for even views over a half turn (parallel) or a full one, with zero
    padding. `window` takes cycles a column."""
    length = 4 * scan.columns
    lag = np.abs(np.fft.fftfreq(length, 1 / length))
    odd = (lag % 2 == 1) & (lag < 1.5 * scan.columns)
    step = scan.pixel / scan.source_detector
    distance = np.sin(lag[odd] * step) / step if scan.beam == "curved" else lag[odd]
    kernel = 0.25 * (lag == 0)
    kernel[odd] = -1 / (np.pi * distance) ** 2
    response = np.fft.rfft(kernel).real * window(np.fft.rfftfreq(length)) / scan.voxel
    spectra = np.fft.rfft(sinogram * np.cos(scan.fan_angles), length)
    return plain_backprojection(np.fft.irfft(spectra * response)[:, : scan.columns], scan)


def plain_backprojection(lines, scan):
    x, y = coordinates(scan.columns, scan.voxel)
    image = np.zeros_like(x)
    for angle, line in zip(np.radians(scan.degrees), lines, strict=True):
        across = x * np.cos(angle) + y * np.sin(angle)
        along = scan.source_axis - x * np.sin(angle) + y * np.cos(angle)
        if scan.beam == "parallel":
            u, weight = across, 1
        elif scan.beam == "flat":
            u, weight = scan.source_detector * across / along, (scan.source_axis / along) ** 2
        else:
            u = scan.source_detector * np.arctan(across / along)
            weight = scan.source_axis**2 / (across**2 + along**2)
        columns = np.arange(-1, scan.columns + 1)
        image += weight * np.interp(scan.center + u / scan.pixel, columns, np.pad(line, 1))
    return image * np.pi / len(lines)
