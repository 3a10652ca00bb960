"""Closed-form helical scans."""

import numpy as np

BODY = [(0.02, (2, 1, 0), (22, 18, 1e4))]
BODY += [(0.02, (10 * np.cos(k), 8 * np.sin(k), 8 * k - 16), (4, 4, 3)) for k in range(5)]
DEGREES = np.arange(240) * 3.0
BEAM = {"geometry": "cone", "source_axis": 200, "source_detector": 400, "pixel": 2}
HELIX = BEAM | {"angles": "0:720", "helix": 12}
SPOTS = [(0.6, 0, 0), (-0.6, 0, 0), (0.6, 4, 0.5), (-0.6, 4, 0.5)]
SPOT_FLAG = "/".join(",".join(map(str, it)) for it in SPOTS)


def helix(
    body=BODY, degrees=DEGREES, rise=12, center=31.5, curved=False, spots=((0, 0, 0),), heights=None
):
    """Closed-form integrals of ellipsoids (attenuation, middle, radii), in 12 rows x 64 columns."""
    u, v = 2 * (np.arange(64) - center)[:, None], 2 * (5.5 - np.arange(12))[:, None, None]
    side, ahead = (400 * np.sin(u / 400), 400 * np.cos(u / 400)) if curved else (u, 400)
    heights = rise * (degrees - degrees.mean()) / 360 if heights is None else heights
    scan = np.zeros((len(degrees), 12, 64), "f4")
    for view, angle in enumerate(np.radians(degrees)):
        cosine, sine = np.cos(angle), np.sin(angle)
        axes = np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])
        shift = np.array(spots[view % len(spots)]) @ axes
        source = -200 * axes[1] + heights[view] * axes[2] + shift
        rays = side * axes[0] + ahead * axes[1] + v * axes[2] - shift
        rays /= np.linalg.norm(rays, axis=2, keepdims=True)
        for mu, middle, radii in body:
            start, steps = (source - middle) / radii, rays / radii
            speed, half = (steps**2).sum(2), steps @ start
            scan[view] += (
                2 * mu * np.sqrt(np.maximum(half**2 - speed * (start @ start - 1), 0)) / speed
            )
    return scan
