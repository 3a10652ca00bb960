"""Scanners' parameter files with projections simulated for them."""

import re

import numpy as np
import tifffile
from cone_beam_support import BALLS
from ct_support import counts_of


def with_keys(text, values):
    for key, value in values.items():
        pattern = rf"(?im)^({re.escape(key)}=)[^\r\n]*"
        text = re.sub(pattern, lambda found, value=value: f"{found[1]}{value}", text)
    return text


def balls_for(scan):
    """BALLS, scaled into the field of view and about its middle."""
    scale = scan.voxel * min(scan.columns / 64, scan.rows / 36)
    level = scan.row_offset * scan.voxel
    return [
        (scale * x, scale * y, level + scale * z, scale * radius, mu / scale)
        for x, y, z, radius, mu in BALLS
    ]


def write_projections(folder, pattern, numbers, scan, white):
    folder.mkdir(exist_ok=True)
    counts = np.minimum(counts_of(scan.project(balls_for(scan)), white).round(), 65535)
    for number, view in zip(numbers, counts.astype(np.uint16), strict=True):
        tifffile.imwrite(folder / (pattern % number), view, metadata=None)
