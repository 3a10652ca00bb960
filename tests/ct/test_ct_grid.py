"""Slices of any shape, spacing and thickness, in `ct`, `project` and `simulate`."""

import numpy as np
import pytest
from cone_beam_support import BALLS, CONE
from ct_support import FLAT, MU, PARALLEL, THREE, relative

FAN = FLAT.but(views=90, columns=64, pixel=2)
BEAM = PARALLEL.but(views=60, columns=64, pixel=1)
AXES = [(31, -5), (55, -0.5), (90, 0.5)]  # of a series: the voxels and their step in mm


def middle_part(volume, columns, lines):
    top, left = (volume.shape[-2] - lines) // 2, (volume.shape[-1] - columns) // 2
    return volume[..., top : top + lines, left : left + columns]


@pytest.mark.parametrize(("columns", "lines"), [(61, 23), (19, 61)])
@pytest.mark.parametrize(
    ("scan", "method"),
    [(BEAM, "fbp"), (BEAM, "fourier"), (FAN, "fbp"), (FAN, "tv"), (BEAM, "cgls"), (CONE, "fbp")],
)
def test_a_rectangle_is_part_of_the_square(reconstruct, device, scan, method, columns, lines):
    data = CONE.project(BALLS) if scan is CONE else scan.project(THREE)
    flags = {"method": method, "device": device, "mask": True}
    flags |= {"iterations": 5} if method in ("tv", "cgls") else {}
    square = reconstruct(data, scan, size=61, **flags)
    result = reconstruct(data, scan, size=f"{columns}x{lines}", **flags)
    assert (square.summary["size"], result.summary["size"]) == (61, [columns, lines])
    assert result.image.shape[-2:] == (lines, columns)
    assert relative(result.image, middle_part(square.image, columns, lines)) < 2e-3
    assert not result.warnings


def rows_of_levels(scan, levels):
    """A disc whose attenuation is another in each row."""
    return scan.project([(0, 0, 24, MU)])[:, None] * np.reshape(levels, (-1, 1))


def means_of(levels, count, spacing, thickness):
    """Of a staircase of rows, over slices that are centered on it, by sampling it finely."""
    places = (np.arange(len(levels) * 200) + 0.5) / 200 - len(levels) / 2
    middles = (np.arange(count) - (count - 1) / 2) * spacing
    return [np.repeat(levels, 200)[abs(places - it) < thickness / 2].mean() for it in middles]


@pytest.mark.parametrize(
    ("scan", "method", "spacing", "thickness", "count"),
    [
        (BEAM, "fbp", 4, None, 6),
        (BEAM, "fourier", 2.5, None, 10),
        (FAN, "fbp", None, 3, 24),
        (FAN, "sart", 2, 5, 12),
        (BEAM, "tv", 6, 2, 4),
        (BEAM, "cgls", 0.5, 0.1, 48),
        (BEAM, "fbp", 100, None, 1),
    ],
)
def test_rows_are_averaged(reconstruct, device, scan, method, spacing, thickness, count):
    levels = np.random.default_rng(1).uniform(0.5, 1.5, 24)
    flags = {"slice_spacing": spacing, "slice_thickness": thickness, "method": method}
    result = reconstruct(rows_of_levels(scan, levels), scan, device=device, slab=5, **flags)
    wanted = means_of(levels, count, spacing or 1, max(thickness or spacing, 1))
    found = result.image[:, 24:40, 24:40].mean(axis=(1, 2)) / MU
    assert found == pytest.approx(wanted, rel=0.01)
    assert not result.warnings


def test_some_thick_slices_keep_their_values_and_place(tomolith, reconstruct, tmp_path):
    data = rows_of_levels(BEAM, np.arange(1, 31) / 30)
    flags = {"slice_spacing": 3, "slice_thickness": 4, "size": "40x30", "zingers": True}
    whole = reconstruct(data, BEAM, **flags)
    tomolith.run("ct", "scan.npy", output="part.mha", slices="1:4", **BEAM.flags(), **flags)
    header, values = (tmp_path / "part.mha").read_bytes().split(b"ElementDataFile = LOCAL\n")
    fields = dict(line.split(" = ") for line in header.decode().splitlines())
    assert fields["DimSize"] == "40 30 3"
    assert [float(it) for it in fields["ElementSpacing"].split()] == [1, 1, 3]
    assert [float(it) for it in fields["Offset"].split()] == [19.5, -14.5, 10.5]  # in LPS
    assert relative(np.frombuffer(values, "<f4").reshape(3, 30, 40), whole.image[1:4]) < 2e-3


def ball_means(ball, heights, thickness, radius):
    """The mean attenuation in upright cylinders on the ball's axis."""
    offsets = ((np.arange(400) + 0.5) / 400 - 0.5) * thickness
    squares = ball[3] ** 2 - (np.reshape(heights, (-1, 1)) + offsets - ball[2]) ** 2
    return ball[4] * np.clip(squares / radius**2, 0, 1).mean(axis=1)


@pytest.mark.parametrize(
    ("method", "spacing", "thickness"),
    [("fbp", 6, None), ("fbp", 1, 6), ("fbp", 5, 2), ("sart", 6, None), ("cgls", 2, 6)],
)
def test_a_cone_beams_slices_are_means(reconstruct, device, method, spacing, thickness):
    ball, scan = (0, 0, 1.3, 9, MU), CONE.but(views=48, rows=32, columns=40)
    flags = {"slice_spacing": spacing, "slice_thickness": thickness, "method": method}
    result = reconstruct(scan.project([ball]), scan, device=device, size="30x26", **flags)
    count = round(32 / spacing)
    assert result.image.shape == (count, 26, 30)
    heights = ((count - 1) / 2 - np.arange(count)) * spacing
    wanted = ball_means(ball, heights, thickness or spacing, 9) * np.pi * 81
    assert result.image.sum(axis=(1, 2)) == pytest.approx(wanted, abs=0.03 * wanted.max())
    assert not result.warnings


@pytest.mark.parametrize("thickness", [3, 8])
def test_thick_slices_have_their_width_and_less_noise(reconstruct, thickness):
    scan = CONE.but(views=24, rows=48, columns=24)
    flags = {"slice_thickness": thickness, "size": 12, "values": "attenuation"}
    data = scan.project([(0, 0, 0, 10, MU)]) * (abs(np.arange(48) - 21) < 1)[:, None]
    profile = reconstruct(data, scan, slice_spacing=0.1, **flags).image[:, 5:7, 5:7].mean((1, 2))
    assert 0.1 * (profile > profile.max() / 2).sum() == pytest.approx(thickness, rel=0.15)
    noisy = np.random.default_rng(0).normal(size=data.shape)
    flags |= {"air_level": 0, "object_width": 1}
    thick = reconstruct(noisy, scan, slice_spacing=thickness, **flags).image[1:-1].std()
    thin = reconstruct(noisy, scan, **flags | {"slice_thickness": None}).image[3:-3].std()
    assert thick < 1.2 * thin / np.sqrt(thickness)


@pytest.mark.parametrize("memory", [None, "24M"])
def test_a_series_of_thick_slices_is_projected(tomolith, tmp_path, device, memory):
    """Voxels of 0.5 x 0.5 x 5 mm hold a smooth blob, whose line integrals have a closed form."""
    z, y, x = np.meshgrid(*((np.arange(n) - (n - 1) / 2) * step for n, step in AXES), indexing="ij")
    widths, center = np.array([6, 4, 20]), np.array([3, -1, 5])
    blob = MU * np.exp(-(((np.stack([x, y, z], -1) - center) / widths) ** 2).sum(-1))
    header = "NDims = 3\nDimSize = 90 55 31\nElementSpacing = 0.5 0.5 5\nElementType = MET_FLOAT\n"
    header += "ElementDataFile = LOCAL\n"
    (tmp_path / "series.mha").write_bytes(header.encode() + blob.astype("<f4").tobytes())
    scan = CONE.but(views=6, rows=70, columns=24, pixel=4)
    flags = scan.flags() | {"shape": "6,70,24", "volume_center": "0,0,0", "memory": memory}
    tomolith.run("project", "series.mha", output="scan.npy", device=device, **flags)
    source, middle, right, down = scan.vectors().reshape(-1, 4, 1, 1, 3).swapaxes(0, 1)
    rays = middle - source + (np.arange(24) - 11.5)[:, None] * right
    rays = rays + (np.arange(70) - 34.5)[:, None, None] * down
    step = rays / np.linalg.norm(rays, axis=-1, keepdims=True) / widths
    start = (source - center) / widths
    square = (step**2).sum(-1)
    missed = (start**2).sum(-1) - (start * step).sum(-1) ** 2 / square
    wanted = MU * np.sqrt(np.pi / square) * np.exp(-missed)
    assert relative(np.load(tmp_path / "scan.npy"), wanted) < 0.015


@pytest.mark.parametrize("geometry", ["parallel", "cone"])
def test_the_truth_has_the_same_grid(tomolith, tmp_path, geometry):
    grid = {"size": "40x28", "slice_spacing": 6, "slice_thickness": 12}
    flags = {"geometry": geometry, "shape": "90,32,48", "phantom": "balls"}
    tomolith.run("simulate", "ct", output="scan.h5", truth="truth.npy", **flags, **grid)
    tomolith.run("ct", "scan.h5", output="volume.npy", preview="volume.png", **grid)
    truth, volume = (np.load(tmp_path / name) for name in ("truth.npy", "volume.npy"))
    assert truth.shape == volume.shape == (14, 28, 40)
    assert relative(volume, truth) < 0.2


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ({"size": "10x0"}, "200x100"),
        ({"size": "10x10x10"}, "200x100"),
        ({"size": "10x"}, "200x100"),
        ({"size": "10x70000"}, "65536"),
        ({"slice_spacing": 1e-7}, "slice spacing"),
        ({"slice_thickness": 0}, "--slice-thickness"),
    ],
)
def test_a_bad_grid_is_refused(tomolith, save, flags, saying):
    name = save(rows_of_levels(BEAM, [1, 1]))
    tomolith.refuses("ct", name, output="v.npy", status=2, saying=[saying], **flags)
