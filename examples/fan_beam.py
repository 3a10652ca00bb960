"""A fan-beam scan with noise and an axis off the middle, by FBP and by iteration."""

import math

import numpy as np
import tomolith

geometry = tomolith.Geometry(
    np.linspace(0, 2 * np.pi, 240, endpoint=False),
    columns=160,
    beam="fan",
    pitch_mm=1.2,
    source_axis_mm=400,
    source_detector_mm=700,
)
phantom = [
    tomolith.Ellipsoid(0.02, center_mm=(0, 0, 0), radii_mm=(45, 35, math.inf)),
    tomolith.Ellipsoid(0.01, center_mm=(15, 10, 0), radii_mm=(8, 12, math.inf)),
]
integrals = tomolith.project_phantom(phantom, geometry.replace(center_column=82.25))
counts = np.random.default_rng(0).poisson(20_000 * np.exp(-integrals))

axis = tomolith.find_axis(counts, geometry, flats=20_000)
print(f"axis in column {axis.center_column:.2f}")

truth = tomolith.draw_phantom(phantom, geometry)
images = {
    "fbp": tomolith.fbp(counts, axis.geometry, flats=20_000, filter="hann"),
    "tv": tomolith.solve(counts, axis.geometry, "tv", flats=20_000, iterations=30),
}
for name, image in images.items():
    print(f"{name}: error {np.linalg.norm(image - truth) / np.linalg.norm(truth):.3f}")
