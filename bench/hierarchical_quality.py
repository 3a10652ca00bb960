#!/usr/bin/env python3
"""Compares hierarchical with direct FDK in cubes of a laboratory scan, as ratios of the two.

Needs `tomolith` on PYTHONPATH. The object is a body that nearly fills the field, with beads of 1.5
to 5 voxels in the cube. The error is the rms difference from its closed form, and the edge is the
width of the beads' surfaces, across the axis and along it. The noise comes from white noise in the
views. The ripple is the least and the most noise in any plane of the cube, and the seam the largest
step across a face of a block, for the body alone and as a share of its value.
"""

import argparse
from typing import Any

import numpy as np
import tomolith
from scanner_shapes import cone, turn
from scipy.optimize import curve_fit
from scipy.special import erfc

SIDE, BODY = 128, 0.02
# The middle of each cube, as shares of the field's radius: across, and up.
PLACES = {"middle": (0, 0), "rim": (1, 0), "high": (0.4, 0.6), "high rim": (1, 0.6)}


def geometry_of(place: tuple[float, float], options: Any) -> tomolith.Geometry:
    """With voxels of 1 mm, and only the rows that the cube needs."""
    radius, source = options.columns / 2, options.source * options.columns
    across = place[0] * (0.93 * radius - 0.6 * SIDE)
    middle = np.round([0.96 * across, 0.28 * across, place[1] * radius])
    nearness = source / (source + np.array([1, -1]) * (across + SIDE))
    heights = np.outer(middle[2] + np.array([-1, 1]) * (SIDE / 2 + 16), nearness)
    return cone(
        turn(options.views, options.degrees), int(np.ptp(heights)), options.columns, source,
        2 * source, 2, center_row=np.ceil(heights.max()) + 0.5, size=SIDE, slices=SIDE,
        volume_center_mm=tuple(middle),
    )  # fmt: skip


def beads_in(geometry: tomolith.Geometry) -> list[tomolith.Ellipsoid]:
    random = np.random.default_rng(0)
    steps = np.stack(np.meshgrid(*[np.linspace(-43, 43, 3)] * 3), -1).reshape(-1, 3)
    places = steps + random.uniform(-12, 12, steps.shape) + geometry.volume_center_mm
    radii = random.uniform(1.5, 5, len(places))
    return [tomolith.Ellipsoid(BODY, at, (r, r, r)) for at, r in zip(places, radii, strict=True)]


def edge_width(volume: Any, beads: list[tomolith.Ellipsoid], middle: Any, is_axial: bool) -> float:
    """Of the surfaces that face along the axis, or across it."""
    line = np.arange(SIDE) - (SIDE - 1) / 2
    z, y, x = -line[:, None, None], -line[:, None], line
    depths, values = [], []
    for bead in beads:
        at = np.subtract(bead.center_mm, middle)
        distance = np.sqrt((x - at[0]) ** 2 + (y - at[1]) ** 2 + (z - at[2]) ** 2)
        depth, slope = distance - bead.radii_mm[0], abs(z - at[2]) / distance
        is_near = (abs(depth) < 2.5) & (slope > 0.8 if is_axial else slope < 0.4)
        depths.append(depth[is_near])
        values.append(volume[is_near] / BODY)

    def edge(depth: Any, width: float, offset: float, height: float, level: float) -> Any:
        return level + height * erfc((depth - offset) / width) / 2

    return float(curve_fit(edge, np.hstack(depths), np.hstack(values), [0.7, 0, 1, 1])[0][0])


def compare(name: str, options: Any) -> None:
    geometry = geometry_of(PLACES[name], options)
    radius = 0.48 * options.columns
    body = [tomolith.Ellipsoid(BODY, (0, 0, 0), (radius, radius, np.inf))]
    beads = beads_in(geometry)
    plain = tomolith.project_phantom(body, geometry)
    detailed = plain + tomolith.project_phantom(beads, geometry)
    noise = np.random.default_rng(1).standard_normal(plain.shape, np.float32)
    truth = tomolith.draw_phantom(body + beads, geometry)
    figures = []
    for method in ("fbp", "hierarchical"):
        with tomolith.FBP(geometry, method=method, filter=options.filter) as plan:
            flat, image, grain = (plan(scan) for scan in (plain, detailed, noise))
        planes = np.hstack([grain.std(axis=pair) for pair in ((0, 1), (0, 2), (1, 2))])
        steps = [abs(np.diff(flat, axis=axis).take(63, axis).mean()) for axis in range(3)]
        edges = [edge_width(image, beads, geometry.volume_center_mm, up) for up in (False, True)]
        ripple = np.array([planes.min(), planes.max()]) / grain.std()
        figures.append([np.std(image - truth), *edges, grain.std(), *ripple, max(steps) / BODY])
        if options.pictures:
            for kind, volume in {"body": flat, "beads": image, "noise": grain}.items():
                np.save(f"{options.pictures}/{name}-{kind}-{method}.npy", volume)
    direct, merged = np.array(figures)
    ratios = (merged / direct)[:4]
    print(
        "{:<9} error {:.3f}  edge {:.3f}  axial {:.3f}  noise {:.3f}".format(name, *ratios),
        " ripple {:.2f} to {:.2f} (direct {:.2f} to {:.2f})".format(*merged[4:6], *direct[4:6]),
        f" seam {merged[6]:.1e} (direct {direct[6]:.1e})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("places", nargs="*", help=f"some of {', '.join(PLACES)} (default: all)")
    parser.add_argument("--columns", type=int, default=1000)
    parser.add_argument("--views", type=int, default=1571)
    parser.add_argument("--degrees", type=float, default=360)
    parser.add_argument("--source", type=float, default=2, help="its distance, in fields' widths")
    parser.add_argument("--filter", default="ramp")
    parser.add_argument("--pictures", help="a folder for the cubes")
    options = parser.parse_args()
    for name in options.places or PLACES:
        compare(name, options)


if __name__ == "__main__":
    main()
