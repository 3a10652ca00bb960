"""A cone-beam scan with flats and darks, by FDK. A plan serves many scans of one geometry."""

import numpy as np
import tomolith

geometry = tomolith.Geometry(
    np.deg2rad(np.arange(0, 360, 3)),
    columns=96,
    rows=64,
    beam="cone",
    pitch_mm=0.4,
    source_axis_mm=150,
    source_detector_mm=600,
)
print(f"voxels of {geometry.resolved().voxel_mm} mm, volume {geometry.volume_shape}")

flats = np.full((5, 64, 96), 30_100, np.uint16)  # a stack of frames is averaged
plan = tomolith.FBP(geometry, filter="shepp-logan")
for attenuation in (0.1, 0.2):
    ball = tomolith.Ellipsoid(attenuation, center_mm=(1, 0, 0), radii_mm=(2.5, 2.5, 2.5))
    integrals = tomolith.project_phantom([ball], geometry)
    counts = np.round(100 + 30_000 * np.exp(-integrals)).astype(np.uint16)
    volume = plan(counts, flats=flats, darks=100)
    print(f"a ball of {attenuation}/mm comes out as {volume[28:36, 44:52, 54:62].mean():.3f}/mm")
print(f"kernel {plan.kernel.name} on {plan.kernel.device}")
